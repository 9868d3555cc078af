"""A model API server. `tests/e2e/test_model_api_server.py` holds it to the real one.

Stored objects are never edited in place, so versions share their parts and readers need no copy.
"""

from collections import defaultdict

from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import JOB, WORKLOAD
from dispatcher.api.objects import key_of
from dispatcher.kube.errors import ApiError
from tests.simulation.cluster import validation
from tests.simulation.loop import EPOCH

FOREGROUND, ORPHAN = "foregroundDeletion", "orphan"
_CASCADE_FINALIZERS = {"Background": [], "Foreground": [FOREGROUND], "Orphan": [ORPHAN]}
_OPTIONAL_METADATA = ("labels", "annotations", "finalizers", "ownerReferences")
_OMITTED_WHEN_EMPTY = ("active", "succeeded", "failed", "completedIndexes", "conditions")
WRONG_UID = "metadata.uid: field is immutable"


def merge(target, patch):
    merged = dict(target) if type(target) is dict else {}
    for name, value in patch.items():
        if value is None:
            merged.pop(name, None)
        else:
            merged[name] = merge(merged.get(name), value) if type(value) is dict else value
    return merged


class ApiServer:
    def __init__(self, name, loop, clock_offset=0.0):
        self.name = name
        self.loop = loop
        self.clock_offset = clock_offset
        self.objects = defaultdict(dict)
        self.watchers = defaultdict(list)
        """By kind: functions of the object before and after a change."""
        self.version = 0
        self.history = {}
        """Every version that was ever stored, by resourceVersion."""
        self.writer = "user"
        self.restores = 0
        self.down_until = 0.0
        self.authorize = lambda request: None
        """Raises ApiError for a process's request that is forbidden."""

    def timestamp(self):
        return format_time(EPOCH + self.clock_offset + self.loop.now)

    def restore(self, snapshot, down):
        """With the revision bumped. No watcher is told."""
        self.objects = defaultdict(dict, snapshot)
        self.restores += 1
        self.down_until = self.loop.now + down

    def get(self, kind, namespace, name):
        return self.objects[kind].get((namespace, name))

    def all(self, kind):
        return list(self.objects[kind].values())

    def create(self, kind, body):
        key = key_of(body)
        metadata = {
            **body["metadata"],
            "uid": f"{self.name}-{self.version + 1}",
            "creationTimestamp": self.timestamp(),
            "generation": 1,
        }
        new = {**body, "apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata}
        new.pop("status", None)
        if kind is JOB:
            _refuse(validation.new_job_problem(new))
            new["spec"], new["status"] = _with_selector(new), {}
        if key in self.objects[kind]:
            raise ApiError(409, "AlreadyExists", f"{kind.name} {key[1]} already exists")
        return self._store(kind, key, None, _tidy(new))

    def patch(self, kind, namespace, name, patch, *, subresource=""):
        key = (namespace, name)
        old = self.objects[kind].get(key)
        if old is None:
            raise ApiError(404, "NotFound", f"{kind.name} {name} not found")
        stored, given = old["metadata"], patch.get("metadata") or {}
        if given.get("resourceVersion", stored["resourceVersion"]) != stored["resourceVersion"]:
            raise ApiError(409, "Conflict", "the object has been modified")
        if subresource:
            new = {**old, "metadata": dict(stored)}
            new["status"] = merge(old.get("status"), patch.get("status") or {})
            if kind is JOB:
                for field in _OMITTED_WHEN_EMPTY:
                    if not new["status"].get(field):
                        new["status"].pop(field, None)
        else:
            new = merge(old, {"metadata": {}} | {f: v for f, v in patch.items() if f != "status"})
            _refuse(WRONG_UID if _tidy(new)["metadata"]["uid"] != stored["uid"] else "")
        if new == old:
            return old
        _refuse(_problem(kind, old, new, subresource))
        if new.get("spec") != old.get("spec"):
            new["metadata"]["generation"] += 1
        if "deletionTimestamp" in stored and "finalizers" not in new["metadata"]:
            self._store(kind, key, old, None)
            return new
        return self._store(kind, key, old, new)

    def apply(self, kind, body):
        """Server-side apply, for an object that has only one writer."""
        key = key_of(body)
        return (
            self.patch(kind, *key, body) if key in self.objects[kind] else self.create(kind, body)
        )

    def delete(
        self,
        kind,
        namespace,
        name,
        *,
        uid="",
        resource_version="",
        propagation="Background",
        grace_seconds=None,
    ):
        key = (namespace, name)
        old = self.objects[kind].get(key)
        if old is None:
            return None
        stored = old["metadata"]
        if uid not in ("", stored["uid"]):
            raise ApiError(409, "Conflict", "the UID in the precondition does not match")
        if resource_version not in ("", stored["resourceVersion"]):
            raise ApiError(409, "Conflict", "the object has been modified")
        kept = [each for each in stored.get("finalizers", ()) if each not in (FOREGROUND, ORPHAN)]
        finalizers = kept + _CASCADE_FINALIZERS[propagation]
        if not finalizers:
            self._store(kind, key, old, None)
            return {"kind": "Status", "details": {"uid": stored["uid"]}}
        metadata = {**stored, "finalizers": finalizers}
        if "deletionTimestamp" not in stored:
            metadata["deletionTimestamp"] = self.timestamp()
            metadata["generation"] += 1
        if metadata == stored:
            return old
        return self._store(kind, key, old, {**old, "metadata": metadata})

    def _store(self, kind, key, old, new):
        self.version += 1
        if new is None:
            del self.objects[kind][key]
        else:
            version = new["metadata"]["resourceVersion"] = str(self.version)
            self.objects[kind][key] = self.history[version] = new
        for watcher in self.watchers[kind]:
            watcher(old, new)
        return new


def _problem(kind, old, new, subresource):
    if kind is JOB:
        check = validation.job_status_problem if subresource else validation.job_spec_problem
        problem = check(old, new)
    else:
        problem = validation.workload_problem(old, new) if kind is WORKLOAD else ""
    return problem or validation.metadata_problem(old["metadata"], new["metadata"])


def _refuse(problem):
    if problem:
        raise ApiError(422, "Invalid", problem)


def _tidy(obj):
    metadata = obj["metadata"]
    for field in _OPTIONAL_METADATA:
        if field in metadata and not metadata[field]:
            del metadata[field]
    return obj


def _with_selector(job):
    uid, name = job["metadata"]["uid"], job["metadata"]["name"]
    labels = {
        "batch.kubernetes.io/controller-uid": uid,
        "batch.kubernetes.io/job-name": name,
        "controller-uid": uid,
        "job-name": name,
    }
    generated = {
        "selector": {"matchLabels": {"batch.kubernetes.io/controller-uid": uid}},
        "template": {"metadata": {"labels": labels}},
    }
    return merge(job["spec"], generated)
