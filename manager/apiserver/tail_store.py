"""Stores the end of an attempt's logs as a Secret in the manager's own namespace.

In the job's namespace, anyone who may run a pod could mount it. Here, it is reached only through
the same right as the logs themselves.
"""

import base64
import zlib
from collections.abc import Iterable
from dataclasses import dataclass

import orjson

from dispatcher.api import keys
from dispatcher.api.formats.times import parse_time
from dispatcher.api.kinds import SECRET
from dispatcher.api.objects import Json, annotations_of, key_of, labels_of, uid_of
from dispatcher.api.store import ClusterView
from dispatcher.api.types import AnyJob, Secret
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.multicluster.core.settings import RetentionSettings
from dispatcher.multicluster.core.view import RunId
from dispatcher.multicluster.remote.retention import retained_until

MAX_PODS = 4
MAX_STREAMS = 8
MAX_LINES = 200
MAX_BYTES = 32 << 10
"""The limit for the logs of all of one attempt's containers together."""
MAX_TAILS = 500
MAX_TAILS_PER_JOB = 10

_KEY = "tail.json.z"
_MAX_UNPACKED = 1 << 20


@dataclass(frozen=True, slots=True)
class Tail:
    """Summaries of a stopped attempt's pods, and the last lines of their logs."""

    pods: list[Json]
    logs: dict[str, str]
    """The logs by `pod/container`. Each line starts with its time."""


def secret_name(run: RunId) -> str:
    return f"kfleet-tail-{run[0]}-{run[1]}"


def build_secret(namespace: str, job_kind: JobKind, job: AnyJob, run: RunId, tail: Tail) -> Json:
    packed = zlib.compress(orjson.dumps({"pods": tail.pods, "logs": tail.logs}))
    return {
        "metadata": {
            "namespace": namespace,
            "name": secret_name(run),
            "labels": {keys.TAIL_OF: uid_of(job)},
            "annotations": {keys.TAIL_OF: " ".join((job_kind.framework, *key_of(job)))},
        },
        "type": keys.TAIL_OF,
        "immutable": True,
        "data": {_KEY: base64.b64encode(packed).decode()},
    }


def read_tail(view: ClusterView, namespace: str, job: AnyJob, run: RunId) -> Tail | None:
    secret = view.get(SECRET, namespace, secret_name(run))
    if secret is None or labels_of(secret).get(keys.TAIL_OF) != uid_of(job):
        return None
    try:
        packed = base64.b64decode((secret.get("data") or {}).get(_KEY, ""))
        unpacked = orjson.loads(zlib.decompressobj().decompress(packed, _MAX_UNPACKED))
    except (ValueError, zlib.error):
        return None
    match unpacked:
        case {"pods": list(pods), "logs": dict(logs)}:
            return Tail(pods, logs)
    return None


def last_bytes(log: bytes, limit: int) -> bytes:
    """The last whole lines that fit in `limit` bytes, or the end of a line that is longer."""
    if len(log) <= limit:
        return log
    return log[-limit - 1 :].partition(b"\n")[2] or log[-limit:]


def render(log: str, *, lines: int | None, timestamps: bool, since: str) -> bytes:
    """Applies a request's log options to a saved log, as a kubelet would."""
    shown = []
    for line in log.removesuffix("\n").split("\n") if log else ():
        stamp, _, text = line.partition(" ")
        try:
            moment = parse_time(stamp)
        except ValueError:
            shown.append(line)  # Its start was cut off.
            continue
        if not since or moment >= int(parse_time(since)):
            shown.append(line if timestamps else text)
    start = 0 if lines is None else max(0, len(shown) - lines)
    return "".join(f"{line}\n" for line in shown[start:]).encode()


def expired_tails(view: ClusterView, settings: RetentionSettings, now: float) -> list[Secret]:
    """The tails to delete: their job is gone or past retention, or there are too many."""
    # Only their metadata is kept, as the logs are large.
    tails: list[Secret] = [
        {"metadata": secret["metadata"]}
        for key in view.store(SECRET).keys_in(_by_purpose, "tail")
        if (secret := view.get(SECRET, *key))
    ]
    tails.sort(key=lambda tail: tail["metadata"]["creationTimestamp"], reverse=True)
    expired, kept, per_job = [], 0, dict[str, int]()
    for tail in tails:
        uid = labels_of(tail)[keys.TAIL_OF]
        per_job[uid] = per_job.get(uid, 0) + 1
        fits = kept < MAX_TAILS and per_job[uid] <= MAX_TAILS_PER_JOB
        if fits and _is_wanted(view, settings, tail, now):
            kept += 1
        else:
            expired.append(tail)
    return expired


def has_tails(view: ClusterView, job_uid: str) -> bool:
    return bool(view.store(SECRET).keys_in(_by_purpose, job_uid))


def _is_wanted(view: ClusterView, settings: RetentionSettings, tail: Secret, now: float) -> bool:
    framework, *key = annotations_of(tail).get(keys.TAIL_OF, "").split(" ")
    job_kind = JOB_KINDS.get(framework)
    job = view.get(job_kind.kind, *key) if job_kind and len(key) == 2 else None
    if job_kind is None or job is None or uid_of(job) != labels_of(tail)[keys.TAIL_OF]:
        return False
    until = retained_until(view, settings, job_kind, job, now)
    return settings.retains_any and (until is None or now < until)


def _by_purpose(secret: Secret) -> Iterable[str]:
    uid = labels_of(secret).get(keys.TAIL_OF)
    return ("tail", uid) if uid and secret.get("type") == keys.TAIL_OF else ()
