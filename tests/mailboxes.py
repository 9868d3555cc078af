"""A mail server and a chat's webhook on loopback, which keep what they are sent."""

import asyncio
import email
import email.policy
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from aiohttp import web


@dataclass
class Mailbox:
    url: str = ""
    """As Apprise takes it."""
    received: list = field(default_factory=list)
    refusals: int = 0
    """How many of the next messages get an error."""


@asynccontextmanager
async def mail_server():
    """Each message is received as its envelope's recipients, and the parsed message."""
    box = Mailbox()

    async def converse(reader, writer):
        recipients = []
        writer.write(b"220 ready\r\n")
        while (line := (await reader.readline()).decode()) and line[:4].upper() != "QUIT":
            if line[:4].upper() == "RCPT":
                recipients.append(line.partition("<")[2].partition(">")[0])
            if line[:4].upper() == "DATA":
                writer.write(b"354 go on\r\n")
                text = await reader.readuntil(b"\r\n.\r\n")
                message = email.message_from_bytes(text[:-3], policy=email.policy.default)
                box.received.append((recipients, message))
            writer.write(b"250 ok\r\n")
        writer.write(b"221 bye\r\n")
        writer.close()

    async with await asyncio.start_server(converse, "127.0.0.1", 0) as server:
        port = server.sockets[0].getsockname()[1]
        box.url = f"mailto://127.0.0.1:{port}?from=kfleet@example.org"
        yield box


@asynccontextmanager
async def chat_server():
    box = Mailbox()

    async def post(request):
        if box.refusals:
            box.refusals -= 1
            raise web.HTTPServiceUnavailable
        box.received.append(await request.json())
        return web.Response()

    app = web.Application()
    app.router.add_post("/hook/token-of-the-chat", post)
    runner = web.AppRunner(app)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        box.url = f"json://127.0.0.1:{runner.addresses[0][1]}/hook/token-of-the-chat"
        yield box
    finally:
        await runner.cleanup()
