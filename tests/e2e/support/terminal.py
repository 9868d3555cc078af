"""A `kfleet` command that goes on running, and what it has written so far."""

import asyncio
from contextlib import asynccontextmanager

from kfleet.sandbox.waiting import eventually
from tests.e2e.support.helpers import start_kfleet


class Terminal:
    def __init__(self, process):
        self.process, self.stdout, self.stderr = process, "", ""

    async def collect(self, name):
        while chunk := await getattr(self.process, name).read(4096):
            setattr(self, name, getattr(self, name) + chunk.decode())

    async def shows(self, text, name="stdout", **options):
        await eventually(
            lambda: getattr(self, name), lambda seen: text in seen, what=text, **options
        )


@asynccontextmanager
async def terminal(*arguments):
    made = Terminal(await start_kfleet(*arguments))
    collecting = asyncio.gather(made.collect("stdout"), made.collect("stderr"))
    try:
        yield made
    finally:
        if made.process.returncode is None:
            made.process.kill()
        await collecting
