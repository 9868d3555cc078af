"""Kubernetes' REST API over the simulation's model of the API server: paths, JSON and watches."""

import re
import time
from collections import Counter, defaultdict, deque
from functools import partial
from urllib.parse import parse_qsl, unquote

import orjson

from dispatcher.api import kinds
from dispatcher.api.formats.selectors import selector_matches
from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import labels_of
from dispatcher.controller.cache import parse_selector
from dispatcher.kube.errors import ApiError
from tests.bench.support.in_memory.transport import Response
from tests.simulation.cluster.api_server import ApiServer

_NOT_INSTALLED = (kinds.PROVISIONING_REQUEST,)
_KINDS = {
    (kind.api_version, kind.plural): kind
    for kind in vars(kinds).values()
    if isinstance(kind, kinds.Kind) and not kind.add_on and kind not in _NOT_INSTALLED
}
_PATH = re.compile(
    r"/(?:api|apis(?=/[^/]+/v))/(?P<version>v1|[^/]+/[^/]+)(?:/namespaces/(?P<namespace>[^/]+))?"
    r"/(?P<plural>[^/]+)(?:/(?P<name>[^/]+))?(?:/(?P<subresource>status))?"
)
_VERSION = {"major": "1", "minor": "34"}
_REPLAYABLE_CHANGES = 100


class Server(ApiServer):
    def __init__(self, name, stand_ins):
        super().__init__(name, loop=None)
        self.stand_ins = stand_ins
        self.writes = Counter()
        """Those that came as requests, refused ones included: by verb, resource and status."""
        self._watches = defaultdict(list)
        self._changes = defaultdict(partial(deque, maxlen=_REPLAYABLE_CHANGES))
        for kind in _KINDS.values():
            self.watchers[kind].append(partial(self._changed, kind))

    def timestamp(self):
        return format_time(time.time())

    def answer(self, method, target, body, headers):
        """A Response, or the ApiError that a transport would raise."""
        path, _, query = target.partition("?")
        if path == "/version":
            return Response.of(_VERSION)
        found = _PATH.fullmatch(path)
        kind = found and _KINDS.get((found["version"], found["plural"]))
        if not kind:
            return ApiError(404, "NotFound", "the server could not find the requested resource")
        key = unquote(found["namespace"] or ""), unquote(found["name"] or "")
        subresource = found["subresource"] or ""
        try:
            if method == "GET":
                return self._read(kind, *key, dict(parse_qsl(query)))
            applies = "apply-patch" in headers["Content-Type"]
            verb = "APPLY" if applies else method
            answer, code = Response.of(self._write(verb, kind, key, subresource, body)), 200
        except ApiError as error:
            answer, code = error, error.status
        if method != "GET":
            self.writes[method, f"{kind.plural}/{subresource}".rstrip("/"), code] += 1
        return answer

    def _write(self, verb, kind, key, subresource, body):
        sent = orjson.loads(body)
        if verb == "POST" or (verb == "APPLY" and self.get(kind, *key) is None):
            return self.create(kind, sent)
        if verb in ("PATCH", "APPLY"):
            return self.patch(kind, *key, sent, subresource=subresource)
        assert verb == "DELETE", f"{verb} is not modelled"
        wanted = sent["preconditions"]
        return _found(
            self.delete(
                kind,
                *key,
                uid=wanted.get("uid", ""),
                resource_version=wanted.get("resourceVersion", ""),
                propagation=sent["propagationPolicy"],
            )
        )

    def _read(self, kind, namespace, name, params):
        if name:
            return Response.of(_found(self.get(kind, namespace, name)))
        selects = partial(_selects, namespace, parse_selector(params.get("labelSelector", "")))
        if "watch" in params:
            since, seconds = int(params["resourceVersion"]), int(params["timeoutSeconds"])
            return self._watch(kind, selects, since, seconds)
        items = list(filter(selects, self.all(kind)))
        return Response.of({"metadata": {"resourceVersion": str(self.version)}, "items": items})

    def _watch(self, kind, selects, since, seconds):
        changes = self._changes[kind]
        if len(changes) == changes.maxlen and since < changes[0][0]:
            raise ApiError(410, "Expired", "too old resource version")
        stream = Response()
        for change in changes:
            if change[0] > since:
                _report(stream, selects, *change)
        self._watches[kind].append((stream, selects))
        self.stand_ins.after(seconds, stream.close)
        return stream

    def _changed(self, kind, old, new):
        # Only the simulation reads old versions, and they would slow the manager's collections.
        self.history.clear()
        self._changes[kind].append((self.version, old, new))
        for stream, selects in self._watches[kind]:
            if not stream.ended:
                _report(stream, selects, self.version, old, new)


def _found(obj):
    if obj is None:
        raise ApiError(404, "NotFound", "not found")
    return obj


def _selects(namespace, selector, obj):
    return (
        obj is not None
        and namespace in ("", obj["metadata"].get("namespace"))
        and selector_matches(selector, labels_of(obj))
    )


def _report(stream, selects, version, old, new):
    if selects(new):
        event = {"type": "MODIFIED" if selects(old) else "ADDED", "object": new}
    elif selects(old):
        metadata = {**old["metadata"], "resourceVersion": str(version)}
        event = {"type": "DELETED", "object": {**old, "metadata": metadata}}
    else:
        return
    stream.feed(orjson.dumps(event, option=orjson.OPT_APPEND_NEWLINE))
