"""A process that can be killed at any moment, with its own clocks and work queues."""

from functools import partial
from types import SimpleNamespace

from dispatcher.kube.errors import ApiError
from dispatcher.tasks import backoff
from tests.simulation.loop import EPOCH
from tests.simulation.processes.connection import Connection

MAX_DRIFT = 0.02
"""How much faster or slower than true time a monotonic clock may run."""
MAX_SKEW = 2.0
"""How far a replica's wall clock may be from that of its cluster."""
_NO_LOG = SimpleNamespace(warning=lambda *_, **__: None)


class Process:
    running = None
    """The one whose executor is running, for code that reads the wall clock itself."""

    def __init__(self, world, name, server):
        self.world = world
        self.loop = loop = world.loop
        self.name = name
        self.home = Connection(self, server)
        self.connections = [self.home]
        self.leading = False
        self.turn = world.scenario.turn
        skewed = world.scenario.skewed_clocks
        self._rate = 1 + skewed * loop.random.choice((-MAX_DRIFT, 0, MAX_DRIFT))
        self._offset = EPOCH + server.clock_offset + skewed * loop.random.uniform(-1, 1) * MAX_SKEW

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

    def kill(self):
        """Requests that it has sent may still land."""
        self.loop.say(self.name, "ends")
        self.leading = False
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
        self.record_restore()
        world.heal_after(1.0, lambda: world.start_process(cluster).lead())

    def record_restore(self):
        """Only the manager has something to record."""


class Queue:
    """Replaces a real controller's work queue and tasks. Its `decide` and `perform` stay."""

    def __init__(self, process, controller):
        self._process = process
        self._controller = controller
        self._decide = controller._decide
        self._wanted = set()
        self._taken = set()
        self._timers = {}
        self._failures = {}
        controller.queue, controller._log = self, _NO_LOG

    def add(self, key, after=0.0):
        if after > 0:
            due = self._process.loop.now + after
            if due < self._timers.get(key, due + 1):
                self._timers[key] = due
                self._process.call_later(after, self._fire, key, due)
        elif key not in self._wanted:
            self._wanted.add(key)
            if key not in self._taken:
                self._process.loop.within(self._process.turn, self._work, key)

    def retry(self, key, at_least=0.0):
        self._failures[key] = self.failures(key) + 1
        self.add(key, max(backoff(self._failures[key], 0.05, 15.0), at_least))

    def failures(self, key):
        return self._failures.get(key, 0)

    def _fire(self, key, due):
        if self._timers.get(key) == due:
            del self._timers[key]
            self.add(key)

    def _work(self, key):
        self._wanted.remove(key)
        process = self._process
        if not process.leading:
            return
        if actions := self._decide(key, process.wall_clock()):
            self._taken.add(key)
            self._resume(key, self._perform(key, actions), None, None)
        else:
            self._failures.pop(key, None)

    async def _perform(self, key, actions):
        for action in actions:
            try:
                await self._controller.perform(key, action)
            except ApiError as error:
                self._controller.write_failed(key, action, error)
                return
        self._failures.pop(key, None)

    def _resume(self, key, steps, answer, error):
        if not self._process.leading:
            return
        Process.running = self._process
        try:
            request = steps.throw(error) if error else steps.send(answer)
        except StopIteration:
            self._taken.remove(key)
            if key in self._wanted:
                self._process.loop.within(self._process.turn, self._work, key)
        else:
            request.send(partial(self._resume, key, steps))
