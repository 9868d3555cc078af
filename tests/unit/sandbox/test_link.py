import asyncio
import time

import pytest

from kfleet.sandbox.servers.children import LOOPBACK, ReservedPort
from kfleet.sandbox.servers.link import Link
from kfleet.sandbox.waiting import eventually


@pytest.fixture
def received():
    return []


@pytest.fixture
async def link(received):
    async def echo(reader, writer):
        try:
            while data := await reader.read(1 << 16):
                received.append(data)
                writer.write(data)
                await writer.drain()
        except ConnectionError:
            pass
        writer.close()

    async with await asyncio.start_server(echo, LOOPBACK, 0) as server:
        link = Link(server.sockets[0].getsockname()[1])
        await link.start()
        yield link
        link.stop()


class Caller:
    @classmethod
    async def through(cls, link):
        caller = cls()
        caller.reader, caller.writer = await asyncio.open_connection(LOOPBACK, link.port)
        return caller

    async def say(self, data, timeout=5):
        """The answer; empty if the connection has ended, None if nothing came."""
        self.writer.write(data)
        try:
            return await asyncio.wait_for(self.reader.read(100), timeout)
        except ConnectionError:
            return b""
        except TimeoutError:
            return None


async def test_a_slow_link_delays_each_round_trip_and_keeps_every_byte_in_order(link):
    link.slow(0.1)
    caller = await Caller.through(link)
    start = time.monotonic()
    assert await caller.say(b"one") == b"one"
    assert time.monotonic() - start >= 0.1

    data = bytes(range(256)) * 40_000
    caller.writer.write(data)
    assert await caller.reader.readexactly(len(data)) == data


async def test_a_cut_link_ends_old_and_new_connections_until_it_is_restored(link):
    caller = await Caller.through(link)
    assert await caller.say(b"one") == b"one"
    link.cut()
    assert await caller.say(b"two") == b""
    assert await (await Caller.through(link)).say(b"three") == b""
    assert link.open_connections == 0

    link.restore()
    assert await (await Caller.through(link)).say(b"four") == b"four"


async def test_what_a_silent_link_held_arrives_late_even_if_its_sender_gave_up(link, received):
    link.silence()
    caller = await Caller.through(link)
    assert await caller.say(b"late", timeout=0.1) is None
    await eventually(lambda: link.open_connections == 1)
    caller.writer.close()
    await eventually(lambda: link.open_connections == 0)
    assert received == []

    link.restore()
    await eventually(lambda: received == [b"late"])


async def test_a_link_can_deliver_a_request_and_hold_its_answer(link, received):
    link.silence(answers_only=True)
    caller = await Caller.through(link)
    assert await caller.say(b"one", timeout=0.1) is None
    await eventually(lambda: received == [b"one"])

    link.restore()
    assert await caller.say(b"") == b"one"


@pytest.mark.parametrize(("reset", "answer"), [(False, None), (True, b"")])
async def test_an_idle_connection_is_lost_and_a_new_one_works(link, reset, answer):
    idle = await Caller.through(link)
    assert await idle.say(b"one") == b"one"
    await asyncio.sleep(0.3)
    link.limit_idle(0.3, reset=reset)

    assert await (await Caller.through(link)).say(b"two") == b"two"
    assert await idle.say(b"three", timeout=0.2) == answer


async def test_a_connection_ends_when_nothing_listens_behind_the_link(link):
    unused = ReservedPort()
    link.target_port = unused.number
    assert await (await Caller.through(link)).say(b"one") == b""
    await eventually(lambda: link.open_connections == 0)
    unused.release()
