"""A process that can be killed at any moment, with its own clocks and work queues."""

from functools import cached_property, lru_cache, partial
from types import coroutine
from zlib import crc32

from dispatcher.controller.executor import Clock
from dispatcher.controller.runtime import Runtime
from dispatcher.server import process as production
from dispatcher.tasks import backoff
from tests.simulation.loop import EPOCH
from tests.simulation.processes.connection import Connection

MAX_DRIFT = 0.02
"""How much faster or slower than true time a monotonic clock may run."""
MAX_SKEW = 2.0
"""How far a replica's wall clock may be from that of its cluster."""


class Process:
    role = "agent"
    workers = None

    def __init__(self, world, name, server):
        self.world = world
        self.loop = loop = world.loop
        self.name = name
        self.home = Connection(self, server)
        self.leading = False
        skewed = world.scenario.skewed_clocks
        self._rate = 1 + skewed * loop.random.choice((-MAX_DRIFT, 0, MAX_DRIFT))
        self._offset = EPOCH + server.clock_offset + skewed * loop.random.uniform(-1, 1) * MAX_SKEW
        clock = Clock(self.wall_clock, self.monotonic, self._sleep)
        configuration = world.scenario.configuration
        self.setup = production.Process(self.home, configuration, self.role, name, clock=clock)
        self.runtime = Runtime(
            self.controllers(), self.home, clock, self.workers, partial(Queue, self)
        )

    def controllers(self):
        raise NotImplementedError

    @cached_property
    def left_out(self):
        """The names of the controllers that this scenario does not start."""
        return set()

    @property
    def connections(self):
        return [self.home]

    def wall_clock(self):
        return self._offset + self.loop.now

    def monotonic(self):
        return self.loop.now * self._rate

    def call_later(self, seconds, callback, *arguments):
        # A real timer never fires early, even by a rounding error.
        self.loop.after(seconds / self._rate + 0.001, callback, *arguments)

    def start(self):
        self.loop.say(self.name, "starts")
        self.home.relist()

    def lead(self):
        self.loop.say(self.name, "leads")
        self.leading = True
        self.runtime.start(self._launch)

    def kill(self):
        """Requests that it has sent may still land."""
        self.loop.say(self.name, "ends")
        self.leading = False
        self.runtime.stop()
        for connection in self.connections:
            connection.close()

    def list_after_restore(self):
        """As `Replica` does, it exits if its caches are contradicted, and is started again."""
        world, cluster = self.world, self.home.server
        if self not in world.processes[cluster.name]:
            return
        if not self.home.sees_a_restore():
            self.home.relist()
            return
        world.kill(self)
        if self.setup.record_restore:
            _run_at_once(self.setup.record_restore())
        world.heal_after(1.0, lambda: world.start_process(cluster).lead())

    def _launch(self, runner):
        if runner.controller.name in self.left_out:
            return lambda: None
        self.world.started.add((self.role, runner.controller.name))
        runner.queue.start(runner)
        for replay in runner.start():
            replay()
        return runner.queue.stop

    @coroutine
    def _sleep(self, seconds):
        yield _Timer(self, seconds)


class _Timer:
    def __init__(self, process, seconds):
        self.send = lambda resume: process.call_later(seconds, resume, None, None)


def _run_at_once(steps):
    """Runs a coroutine to its end, on a network that has no delay and no fault."""
    answer = None
    try:
        while True:
            answer, error = steps.send(answer).apply()
            assert error is None, error
    except StopIteration:
        pass


@lru_cache(maxsize=1)
def _as_text(moment):
    return repr(moment).encode()


class Queue:
    """Replaces a `WorkQueue`, and the tasks that take keys from it and call `Runner.reconcile`."""

    def __init__(self, process):
        self._process = process
        self._loop = process.loop
        self._salt = process.loop.random.getrandbits(32)
        self._runner = None
        self._wanted = set()
        self._taken = set()
        self._timers = {}
        self._failures = {}

    def start(self, runner):
        self._runner = runner
        for key in self._wanted:
            self._schedule(key)

    def stop(self):
        runner, self._runner = self._runner, None
        runner.stop()

    def add(self, key, after=0.0):
        if after > 0:
            due = self._loop.now + after
            if due < self._timers.get(key, due + 1):
                self._timers[key] = due
                self._process.call_later(after, self._fire, key, due)
        elif key not in self._wanted:
            self._wanted.add(key)
            if self._runner and key not in self._taken:
                self._schedule(key)

    def retry(self, key, at_least=0.0):
        self._failures[key] = self.failures(key) + 1
        self.add(key, max(backoff(self._failures[key], 0.05, 15.0), at_least))

    def forget(self, key):
        self._failures.pop(key, None)

    def failures(self, key):
        return self._failures.get(key, 0)

    def _schedule(self, key):
        # The wait is a hash and not a draw, because keys may be added in the order of a set, and
        # a seed must not depend on that.
        salted = crc32(f"{key}".encode(), self._salt)
        chance = (crc32(_as_text(self._loop.now), salted) + 1) / 2**32
        self._loop.after(self._process.world.scenario.turn * chance, self._work, key)

    def _fire(self, key, due):
        if self._timers.get(key) == due:
            del self._timers[key]
            self.add(key)

    def _work(self, key):
        if self._runner:
            self._wanted.remove(key)
            self._taken.add(key)
            self._resume(key, self._runner.reconcile(key), None, None)

    def _resume(self, key, steps, answer, error):
        if not self._runner:
            return
        try:
            request = steps.throw(error) if error else steps.send(answer)
        except StopIteration:
            self._taken.remove(key)
            if key in self._wanted:
                self._schedule(key)
        else:
            request.send(partial(self._resume, key, steps))
