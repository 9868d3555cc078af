"""One process's way to one cluster: the real caches and executor, over a network that misbehaves.

The real executors are coroutines. Here each request suspends one, and the loop resumes it with the
answer, so a crash can come between any two requests.
"""

from types import coroutine

from dispatcher.api.store import ClusterView, Stored
from dispatcher.controller.cache import Cache
from dispatcher.controller.cluster import Cluster
from dispatcher.kube.errors import ApiError, NotConnectedError
from tests.simulation import trace
from tests.simulation.cluster.api_server import WRONG_UID

LATENCY = 0.004
_READS = ("get", "list")


class Request:
    __slots__ = ("arguments", "connection", "options", "restores", "resume", "verb")

    def __init__(self, connection, verb, arguments, options):
        self.connection = connection
        self.verb = verb
        self.arguments = arguments
        self.options = options
        self.resume = None
        self.restores = connection.server.restores

    @property
    def kind(self):
        return self.arguments[0]

    @property
    def is_write(self):
        return self.verb not in _READS

    def send(self, resume):
        """`resume(answer, error)` is called once, whatever becomes of the request."""
        self.resume = resume
        connection = self.connection
        world = connection.process.world
        if connection.is_cut or world.loop.now < connection.server.down_until:
            refused = world.scenario.refuses_connections
            world.loop.within(3.0, self.refuse if refused else self.time_out)
        elif not (world.saboteurs and any(each(self) for each in list(world.saboteurs))):
            world.loop.within(LATENCY, self.deliver)

    def deliver(self):
        answer, error = self.apply()
        loop = self.connection.server.loop
        if self.connection.is_cut:
            loop.within(3.0, self.time_out)
        else:
            loop.within(LATENCY, self.resume, answer, error)

    def time_out(self):
        self.resume(None, ApiError(0, "Timeout", "no answer"))

    def refuse(self):
        self.resume(None, NotConnectedError(0, "Unreachable", "cannot connect"))

    def apply(self):
        server, process = self.connection.server, self.connection.process
        if self.restores != server.restores:
            return None, ApiError(0, "Unreachable", "the API server was stopped for a restore")
        server.writer = process.name
        process.world.count_request(self)
        try:
            server.authorize(self)
            return getattr(server, self.verb)(*self.arguments, **self.options), None
        except ApiError as error:
            if server.loop.trace is not None:
                server.loop.say(process.name, f"{trace.request(self)}: {error.message}")
            if error.status == 422 and error.message != WRONG_UID:
                process.world.referee.refused(self, error)
            return None, error


def _verb(verb):
    @coroutine
    def call(self, *arguments, **options):
        return (yield Request(self.connection, verb, arguments, options))

    return call


class _Client:
    get, list, create, patch, delete = map(_verb, ("get", "list", "create", "patch", "delete"))

    def __init__(self, connection):
        self.connection = connection
        self.name = connection.server.name


class Watch:
    """Stands for an informer. Its events come in order, but each kind lags by its own amount."""

    def __init__(self, connection, kind, label):
        self.kind = kind
        self.cache = Cache(connection.view.store(kind))
        self.cache.handlers.append(self._announce)
        self.handlers = []
        self.due = 0.0
        """No event is delivered before this."""
        self._connection = connection
        self._server = server = connection.server
        self._label = label
        self._lag = server.loop.random.choice(connection.process.world.scenario.watch_lags)
        self._stream = None

    def relist(self):
        self.close()
        server = self._server
        self._stream = object()
        server.watchers[self.kind].append(self._changed)
        self.cache.begin_list()
        self.cache.finish_list(self._list(), server.version)

    def sees_a_restore(self):
        self.cache.begin_list()
        return self.cache.is_contradicted_by(self._list(), self._server.version)

    def empty(self):
        store = self.cache.store
        for stored in list(store):
            store.remove(stored.key)
        self.cache = Cache(store)
        self.cache.handlers.append(self._announce)

    def _list(self):
        objects = self._server.objects[self.kind]
        return {key: Stored(obj) for key, obj in objects.items() if self._selects(obj)}

    def close(self):
        if self._stream is not None:
            self._stream = None
            self._server.watchers[self.kind].remove(self._changed)

    def _selects(self, obj):
        return not self._label or self._label in obj["metadata"].get("labels", ())

    def _changed(self, old, new):
        if not self._selects(new or old):
            return
        loop = self._server.loop
        self.due = max(self.due, loop.now + self._lag * loop.random.random())
        if new is None:
            metadata = {**old["metadata"], "resourceVersion": str(self._server.version)}
            loop.at(self.due, self._deliver, self._stream, "DELETED", {"metadata": metadata})
        else:
            loop.at(self.due, self._deliver, self._stream, "MODIFIED", new)

    def _deliver(self, stream, event_type, obj):
        if stream is self._stream:
            self.cache.watched(event_type, obj)

    def _announce(self, old, new):
        history = self._server.history
        before, after = old and history[old.resource_version], new and history[new.resource_version]
        try:
            for handler in self.handlers:
                handler(self.kind, before, after)
        except Exception as error:
            # The cache would only log it.
            self._server.loop.after(0, _raise, error)


def _raise(error):
    raise error


class Connection(Cluster):
    def __init__(self, process, server):
        self.process = process
        self.server = server
        self.client = _Client(self)
        self.view = ClusterView()
        self.informers = {}
        self.is_cut = False

    def follow(self, kinds, handler, label=""):
        """Calls `handler(kind, old, new)` for each change to the cache."""
        for kind in kinds:
            if kind not in self.informers:
                self.informers[kind] = Watch(self, kind, label)
            self.informers[kind].handlers.append(handler)

    def relist(self):
        for watch in self.informers.values():
            watch.relist()

    def close(self):
        for watch in self.informers.values():
            watch.close()

    def sees_a_restore(self):
        return any(watch.sees_a_restore() for watch in self.informers.values())

    def empty_caches(self):
        for watch in self.informers.values():
            watch.empty()

    def record(self, event):
        self.server.loop.say(self.process.name, f"Event {event.reason}: {event.message}")
