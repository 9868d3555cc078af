"""Validates the labels and annotations of queues, workers, namespaces and Workloads."""

from functools import partial

from dispatcher.api import kinds
from dispatcher.api.metadata.public_keys import FIELDS, OWN_KEYS, PREFIX, check_keys
from dispatcher.api.metadata.time_limits import check_time_limits
from dispatcher.api.types import Object, Workload
from dispatcher.api.validation.unsupported_fields import UNSUPPORTED_KEYS, check_workload_keys
from dispatcher.webhooks.objects import report
from dispatcher.webhooks.webhook import Review, Webhook

# The API server evaluates these, so a write that sets no such key never waits for kfleet.
SETS_A_KEY = " || ".join(
    f"object.metadata.?{field}.orValue({{}}).exists(key, key.startsWith('{PREFIX}')"
    f" && !(key in {sorted(OWN_KEYS)}) && (oldObject == null"
    f" || oldObject.metadata.?{field}[?key] != object.metadata.?{field}[?key]))"
    for field in FIELDS
)
SETS_AN_UNSUPPORTED_KEY = (
    f"object.metadata.?annotations.orValue({{}}).exists(key, key in {sorted(UNSUPPORTED_KEYS)}"
    " && (oldObject == null"
    " || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key]))"
)

_KINDS = (
    kinds.CLUSTER_QUEUE,
    kinds.LOCAL_QUEUE,
    kinds.MULTIKUEUE_CLUSTER,
    kinds.MULTIKUEUE_CONFIG,
    kinds.NAMESPACE,
)


def key_webhooks() -> list[Webhook]:
    """Webhooks that validate the `kfleet.io/` keys, and warn of Kueue's unsupported ones."""
    on_settings = [
        Webhook(
            f"keys-of-{kind.plural}",
            kind,
            ("CREATE", "UPDATE"),
            mutating=False,
            handle=partial(review_keys, kind.name),
            match_conditions=(SETS_A_KEY,),
        )
        for kind in _KINDS
    ]
    on_workloads = Webhook(
        f"keys-of-{kinds.WORKLOAD.plural}",
        kinds.WORKLOAD,
        ("CREATE", "UPDATE"),
        mutating=False,
        handle=_review_workload_keys,
        match_conditions=(SETS_AN_UNSUPPORTED_KEY,),
    )
    return [*on_settings, on_workloads]


async def _review_workload_keys(review: Review[Workload]) -> None:
    report(review, check_workload_keys(review.obj))


async def review_keys(on: str, review: Review[Object]) -> None:
    report(review, check_keys(on, review.obj, review.old))
    if on == kinds.CLUSTER_QUEUE.name:
        report(review, check_time_limits(review.obj))
