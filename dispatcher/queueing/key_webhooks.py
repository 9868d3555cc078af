"""Checks the `kfleet.io/` labels and annotations of an administrator's objects at apply."""

from functools import partial

from dispatcher.api import kinds
from dispatcher.api.public_keys import FIELDS, OWN_KEYS, PREFIX, check_keys
from dispatcher.queueing.object_webhooks import report
from dispatcher.runtime.process import Process
from dispatcher.runtime.webhooks import Review, Webhook

# The API server decides this itself, so no other write waits for kfleet, or fails without it.
SETS_A_KEY = " || ".join(
    f"object.metadata.?{field}.orValue({{}}).exists(key, key.startsWith('{PREFIX}')"
    f" && !(key in {sorted(OWN_KEYS)}) && (oldObject == null"
    f" || oldObject.metadata.?{field}[?key] != object.metadata.?{field}[?key]))"
    for field in FIELDS
)

_KINDS = (
    kinds.CLUSTER_QUEUE,
    kinds.LOCAL_QUEUE,
    kinds.MULTIKUEUE_CLUSTER,
    kinds.MULTIKUEUE_CONFIG,
    kinds.NAMESPACE,
)


def setup(process: Process) -> None:
    if not process.admission:
        return
    for kind in _KINDS:
        webhook = Webhook(
            f"keys-of-{kind.plural}",
            kind,
            ("CREATE", "UPDATE"),
            mutating=False,
            handle=partial(review_keys, kind.name),
            match_conditions=(SETS_A_KEY,),
        )
        process.add_webhook(webhook)


async def review_keys(on: str, review: Review) -> None:
    report(review, check_keys(on, review.obj, review.old))
