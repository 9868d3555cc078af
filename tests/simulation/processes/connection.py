"""One process's way to one cluster: the real caches and executor, over a network that misbehaves.

The real executors are coroutines. Here each request suspends one, and the loop resumes it with the
answer, so a crash can come between any two requests.
"""

from types import coroutine

from dispatcher.api.formats.selectors import selector_matches
from dispatcher.api.objects import key_of, labels_of
from dispatcher.api.store import ClusterView, Store, Stored
from dispatcher.controller.cache import Cache, parse_selector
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
    apply = _verb("apply")

    def __init__(self, connection):
        self.connection = connection
        self.name = connection.server.name


class FakeInformer:
    """Its events come in order, but each kind lags by its own amount."""

    def __init__(self, connection, kind, store, labels, namespace):
        self.kind, self.store, self.labels, self.namespace = kind, store, labels, namespace
        self.optional = True
        self.problem = None
        self.cache = Cache(store, labels, namespace)
        self.cache.handlers.append(self._announce)
        self.due = 0.0
        """No event is delivered before this."""
        self._handlers = []
        self._state_handlers = []
        self._selector = parse_selector(labels) if labels else None
        self._is_forbidden = kind in connection.forbidden
        self._server = server = connection.server
        self._lag = server.loop.random.choice(connection.process.world.scenario.watch_lags)
        self._stream = None
        self.on_state = self._state_handlers.append

    def on_change(self, handler):
        self._handlers.append(handler)
        for stored in list(self.store):
            handler(None, stored)

    def relist(self):
        self.close()
        server, was_synced = self._server, self.store.synced
        if self._is_forbidden:
            self.problem = ApiError(403, "Forbidden", f"may not list {self.kind.plural}")
        else:
            self._stream = object()
            server.watchers[self.kind].append(self._changed)
            self.cache.begin_list()
            self.cache.finish_list(self._list(), server.version)
        for handler in () if was_synced else self._state_handlers:
            handler()

    def sees_a_restore(self):
        self.cache.begin_list()
        return self.store.synced and self.cache.is_contradicted_by(
            self._list(), self._server.version
        )

    def close(self):
        if self._stream is not None:
            self._stream = None
            self._server.watchers[self.kind].remove(self._changed)

    def _list(self):
        objects = self._server.objects[self.kind]
        return {key: Stored(obj) for key, obj in objects.items() if self._selects(obj)}

    def _selects(self, obj):
        return (
            obj is not None
            and self.namespace in ("", key_of(obj)[0])
            and (self._selector is None or selector_matches(self._selector, labels_of(obj)))
        )

    def _changed(self, old, new):
        if self._selects(new):
            event = "MODIFIED", new
        elif self._selects(old):
            metadata = {**old["metadata"], "resourceVersion": str(self._server.version)}
            event = "DELETED", {"metadata": metadata}
        else:
            return
        loop = self._server.loop
        self.due = max(self.due, loop.now + self._lag * loop.random.random())
        loop.at(self.due, self._deliver, self._stream, *event)

    def _deliver(self, stream, event_type, obj):
        if stream is self._stream:
            self.cache.watched(event_type, obj)

    def _announce(self, old, new):
        try:
            for handler in self._handlers:
                handler(old, new)
        except Exception as error:
            # The cache would only log it.
            self._server.loop.after(0, _raise, error)


def _raise(error):
    raise error


class Connection(Cluster):
    def __init__(self, process, server, forbidden=()):
        """`forbidden` are the kinds that the process may not watch."""
        self.process = process
        self.server = server
        self.forbidden = forbidden
        self.client = _Client(self)
        self.view = ClusterView()
        self.informers = {}
        self.is_cut = False
        self.restored = None
        self.amend = None
        self._separate = {}
        self._state_handlers = []
        self._is_open = False

    def watch(self, kind, *, labels="", namespace="", optional=False, **_):
        if kind not in self.informers:
            self.informers[kind] = self._new(kind, self.view.store(kind), labels, namespace)
        informer = self.informers[kind]
        assert (informer.labels, informer.namespace) == (labels, namespace)
        informer.optional &= optional
        return informer

    def watch_separately(self, kind, labels, fields):
        if (kind, labels, fields) not in self._separate:
            self._separate[kind, labels, fields] = self._new(kind, Store(), labels, "")
        return self._separate[kind, labels, fields]

    def on_restore(self, handler):
        self.restored = handler

    def relist(self):
        self._is_open = True
        for informer in self._all():
            informer.relist()
        for handler in self._state_handlers:
            handler()

    def close(self):
        self._is_open = False
        for informer in self._all():
            informer.close()

    def sees_a_restore(self):
        return any(informer.sees_a_restore() for informer in self.informers.values())

    def record(self, event):
        self.server.loop.say(self.process.name, f"Event {event.reason}: {event.message}")

    def _all(self):
        return [*self.informers.values(), *self._separate.values()]

    def _new(self, kind, store, labels, namespace):
        informer = FakeInformer(self, kind, store, labels, namespace)
        if self._is_open:
            informer.relist()
        return informer
