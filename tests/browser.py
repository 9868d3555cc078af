"""Headless Chromium, driven over the DevTools protocol."""

import asyncio
import base64
import itertools
import os
import shutil
from contextlib import asynccontextmanager

import aiohttp
import orjson

from dispatcher.tasks import cancel
from kfleet.sandbox.servers.children import Child
from kfleet.sandbox.waiting import eventually

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--remote-debugging-port=0",
)
_KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "Home": 36, "ArrowDown": 40}


@asynccontextmanager
async def chromium(folder):
    """Gives its one page."""
    program = next(filter(None, map(shutil.which, _NAMES)), None)
    assert program, "The dashboard's tests need Chromium on PATH: apt-get install chromium"
    # Chromium refuses to start as root with its sandbox on.
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    child, port_file = Child("chromium", folder), folder / "profile" / "DevToolsActivePort"
    flags = [*_FLAGS, *as_root, f"--user-data-dir={port_file.parent}"]
    await child.spawn([program, *flags, "about:blank"], {})
    try:
        async with aiohttp.ClientSession() as session:

            async def find_page():
                child.check_running()
                port = port_file.read_text().splitlines()[0] if port_file.exists() else ""
                assert port
                async with session.get(f"http://127.0.0.1:{port}/json/list") as answer:
                    return [each for each in await answer.json() if each["type"] == "page"]

            [target, *_] = await eventually(find_page, timeout=90, what="Chromium to start")
            async with session.ws_connect(target["webSocketDebuggerUrl"], max_msg_size=0) as socket:
                page = Page(socket)
                listening = asyncio.create_task(page.listen())
                try:
                    await page.call("Runtime.enable")
                    await page.call("Log.enable")
                    await page.call("Emulation.setFocusEmulationEnabled", enabled=True)
                    await page.resize(1400, 860)
                    yield page
                finally:
                    await cancel(listening)
    finally:
        await child.stop()


class Page:
    def __init__(self, socket):
        self.errors = []
        """Exceptions, and what the browser has refused or failed to load."""
        self._socket = socket
        self._numbers = itertools.count(1)
        self._waiting = {}

    async def listen(self):
        async for message in self._socket:
            data = orjson.loads(message.data)
            if (answer := self._waiting.pop(data.get("id"), None)) and not answer.done():
                answer.set_result(data)
            elif data.get("method") == "Runtime.exceptionThrown":
                self.errors.append(data["params"]["exceptionDetails"])
            elif data.get("method") == "Log.entryAdded":
                entry = data["params"]["entry"]
                self.errors += [entry["text"]] if entry["level"] == "error" else []

    async def call(self, method, **params):
        number = next(self._numbers)
        answer = self._waiting[number] = asyncio.get_running_loop().create_future()
        await self._socket.send_json({"id": number, "method": method, "params": params})
        data = await asyncio.wait_for(answer, 60)
        assert "error" not in data, data
        return data["result"]

    async def evaluate(self, script):
        result = await self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    async def open(self, address):
        await self.call("Page.navigate", url=address)
        await self.shows("#connection", "Live")

    async def leave(self):
        await self.call("Page.navigate", url="about:blank")

    async def texts(self, selector):
        """Of each match, with its white space collapsed."""
        found = await self.evaluate(f"[...{_all(selector)}].map((each) => each.innerText)")
        return [" ".join(text.split()) for text in found]

    async def shows(self, selector, *phrases):
        """Waits until one match has every phrase."""
        await eventually(
            lambda: self.texts(selector),
            lambda texts: any(all(each in text for each in phrases) for text in texts),
            what=f"{selector} to show {phrases}",
        )

    async def lists(self, *names):
        """Waits until the table has just these jobs, in this order."""
        await eventually(
            lambda: self.texts("#rows .name-cell"),
            lambda found: found == list(names),
            what=f"the table to list {names}",
        )

    async def style(self, selector, name):
        return await self.evaluate(f"getComputedStyle({_all(selector)}[0]).{name}")

    async def click(self, selector):
        box = await self.evaluate(f"{_all(selector)}[0].getBoundingClientRect().toJSON()")
        at = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for step in ("mousePressed", "mouseReleased"):
            await self.call(
                "Input.dispatchMouseEvent", type=step, button="left", clickCount=1, **at
            )

    async def press(self, *keys):
        for key in keys:
            text = "\r" if key == "Enter" else key if len(key) == 1 else ""
            named = {"key": key, "windowsVirtualKeyCode": _KEY_CODES.get(key, 0)}
            await self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **named)
            await self.call("Input.dispatchKeyEvent", type="keyUp", **named)

    async def filter(self, text):
        await self.press("/")
        await self.call("Input.insertText", text=text)

    async def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        await self.call("Emulation.setDeviceMetricsOverride", **size)

    async def prefer(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        await self.call("Emulation.setEmulatedMedia", features=features)

    async def screenshot(self):
        return base64.b64decode((await self.call("Page.captureScreenshot"))["data"])


def _all(selector):
    return f"document.querySelectorAll({orjson.dumps(selector).decode()})"
