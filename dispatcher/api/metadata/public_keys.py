"""The one list of the `kfleet.io/` labels and annotations that people may set.

The webhooks refuse a value that does not parse, and warn of a key that would have no effect. Any
other constant of `keys` is kfleet's own, and is passed over.
"""

import difflib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from dispatcher.api import keys
from dispatcher.api.formats.findings import Finding, Findings
from dispatcher.api.formats.selectors import parse_selector
from dispatcher.api.formats.sizes import parse_size
from dispatcher.api.formats.times import parse_duration, parse_time
from dispatcher.api.metadata import files, notify, values
from dispatcher.api.metadata.time_limits import parse_time_limit
from dispatcher.api.metadata.user_limits import parse_max_running, parse_max_waiting
from dispatcher.api.types import HasMetadata

PREFIX = "kfleet.io/"
JOB = "job"
"""Stands for every kind of job. Other objects go by the name of their kind."""

Field: TypeAlias = Literal["labels", "annotations"]
FIELDS: tuple[Field, ...] = ("labels", "annotations")

_QUEUES = ("LocalQueue", "ClusterQueue")
_DECLARE_STORAGE = (JOB, "Namespace", *_QUEUES)
_CONFIG = ("MultiKueueConfig",)
_WORKER = ("MultiKueueCluster",)
_MAX_WARNINGS = 10


@dataclass(frozen=True, slots=True)
class PublicKey:
    on: tuple[str, ...]
    parse: Callable[[str], object]
    """Raises ValueError, with an example of the right form."""
    field: Field = "annotations"


PUBLIC_KEYS = {
    keys.ON_MOVE: PublicKey((JOB,), values.one_of("resume", "restart")),
    keys.ON_WORKER_LOSS: PublicKey((JOB, *_QUEUES), values.one_of("requeue", "wait", "fence")),
    keys.SPREAD: PublicKey((JOB,), values.parse_switch),
    keys.RELEASE: PublicKey(("Workload", JOB), str),
    keys.NOTIFY: PublicKey((JOB,), notify.parse_events),
    keys.NOTIFY_TO: PublicKey((JOB,), notify.parse_destinations),
    keys.REQUIRED_WORKERS: PublicKey((JOB,), parse_selector),
    keys.PREFERRED_WORKERS: PublicKey((JOB,), parse_selector),
    keys.FLAVOR: PublicKey((JOB, "Workload"), values.parse_flavors),
    keys.SPILL_AFTER: PublicKey((JOB,), values.parse_spill_after),
    keys.ALLOWED_WORKERS: PublicKey(("Namespace",), parse_selector),
    keys.ARCHIVE_QUOTA: PublicKey(("Namespace",), parse_size),
    keys.ARCHIVE_SINCE: PublicKey(("Namespace",), parse_time),
    keys.ALLOW_JOBS: PublicKey(("Namespace",), values.parse_switch, "labels"),
    keys.DEFAULT_QUEUE: PublicKey(("Namespace",), values.parse_local_queue, "labels"),
    keys.ALLOWED_PRIORITY_CLASSES: PublicKey(("Namespace",), values.parse_class_names),
    keys.ALLOWED_POD_PRIORITY_CLASSES: PublicKey(("Namespace",), values.parse_class_names),
    keys.USER_MAX_RUNNING: PublicKey(("Namespace",), parse_max_running),
    keys.USER_MAX_WAITING: PublicKey(("Namespace",), parse_max_waiting),
    keys.SAME_FLAVOR: PublicKey(_QUEUES, values.parse_switch),
    keys.STRATEGY: PublicKey(_CONFIG, values.parse_strategy),
    keys.STRATEGY_STEP: PublicKey(_CONFIG, values.parse_step),
    keys.STRATEGY_WAIT: PublicKey(_CONFIG, parse_duration),
    keys.WORKER_SELECTOR: PublicKey(_CONFIG, parse_selector),
    keys.PRICES: PublicKey(_WORKER, values.parse_prices),
    keys.CORDON: PublicKey(_WORKER, values.parse_reason),
    keys.DRAIN: PublicKey(_WORKER, values.parse_deadline),
    keys.TRAVEL: PublicKey(("ConfigMap", "Secret"), values.parse_switch, "labels"),
    keys.UNTRUSTED: PublicKey(_WORKER, values.parse_switch, "labels"),
    keys.MIRROR_PODS: PublicKey((JOB, "LocalQueue", "Namespace"), values.parse_switch),
    keys.SERVICE: PublicKey((JOB,), values.parse_service_name),
    keys.SHARED_STORAGE: PublicKey(_DECLARE_STORAGE, values.parse_shared_storage),
    keys.SCRATCH_STORAGE: PublicKey(_DECLARE_STORAGE, values.parse_shared_storage),
    keys.LEAVE_STORAGE: PublicKey((JOB,), values.parse_worker_name),
    keys.UPLOAD: PublicKey((JOB,), files.parse_upload),
    keys.OUTPUTS: PublicKey((JOB,), files.parse_paths),
    keys.CHANGED_OUTPUTS: PublicKey((JOB,), values.parse_switch),
    keys.CHECKPOINT: PublicKey((JOB,), files.parse_paths),
    keys.CHECKPOINT_EVERY: PublicKey((JOB,), files.parse_interval),
    keys.INPUTS: PublicKey((JOB,), files.parse_inputs),
    keys.RENEW_TOKEN_EVERY: PublicKey(("Secret",), parse_duration),
    keys.SET_UP_QUEUE: PublicKey(_WORKER, values.parse_queue_name),
    keys.MIN_RUN_TIME: PublicKey(("ClusterQueue",), parse_duration),
    keys.DEFAULT_TIME_LIMIT: PublicKey(("ClusterQueue",), parse_time_limit),
    keys.MAX_TIME_LIMIT: PublicKey(("ClusterQueue",), parse_time_limit),
    keys.QUOTA_SHARE: PublicKey(("ClusterQueue",), values.parse_share),
    keys.QUOTA_FACTOR: PublicKey(("ClusterQueue", *_CONFIG), values.parse_factor),
}

OWN_KEYS = frozenset(
    value
    for value in vars(keys).values()
    if isinstance(value, str) and value.startswith(PREFIX) and value not in PUBLIC_KEYS
)


def check_keys(on: str, obj: HasMetadata, old: HasMetadata | None = None) -> Findings:
    """An edit answers only for the keys that it adds or changes."""
    warnings = 0
    for field in FIELDS:
        before = _entries(old, field)
        for key, value in _entries(obj, field).items():
            if not key.startswith(PREFIX) or key in OWN_KEYS or before.get(key) == value:
                continue
            where, known = f"metadata.{field}[{key[:317]}]", PUBLIC_KEYS.get(key)
            if known and on in known.on and field == known.field:
                try:
                    known.parse(value)
                except ValueError as error:
                    yield Finding(where, str(error))
            elif (warnings := warnings + 1) <= _MAX_WARNINGS:
                yield Finding(where, _why_in_vain(on, key, known), warning=True)


def _entries(obj: HasMetadata | None, field: Field) -> Mapping[str, str]:
    return ((obj or {}).get("metadata") or {}).get(field) or {}


def _why_in_vain(on: str, key: str, known: PublicKey | None) -> str:
    if known is not None:
        places = " or ".join(known.on)
        return f"has no effect here; it belongs among the {known.field} of a {places}"
    name = key.removeprefix(PREFIX)[:63].lower()

    def likeness(candidate: str) -> float:
        ratio = difflib.SequenceMatcher(None, name, candidate.removeprefix(PREFIX)).ratio()
        return ratio + (0.15 if on in PUBLIC_KEYS[candidate].on else 0)

    return f"kfleet does not know this key; did you mean {max(PUBLIC_KEYS, key=likeness)}?"
