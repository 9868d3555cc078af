"""Clears `managedFields` on a dispatched job's new Workload.

They make up nearly half of a Workload's size and of the cost of each write to it. The API server
stops tracking them once they are empty, but a create request cannot ask for that.

Do not serve this beside a stock Kueue: it writes Workloads by server-side apply, which needs them.
"""

from dispatcher.api import keys
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.types import MutableWorkload
from dispatcher.webhooks.webhook import Review, Webhook

_IS_DISPATCHED = f"'{keys.PLACEMENT_FINALIZER}' in object.metadata.?finalizers.orValue([])"


async def _clear(review: Review[MutableWorkload]) -> None:
    metadata = review.obj["metadata"]
    if all(entry.get("operation") == "Update" for entry in metadata.get("managedFields") or ()):
        metadata.pop("managedFields", None)


CLEAR_MANAGED_FIELDS = Webhook(
    f"untracked-{WORKLOAD.plural}",
    WORKLOAD,
    ("CREATE",),
    mutating=True,
    handle=_clear,
    match_conditions=(_IS_DISPATCHED,),
    needed=False,
)
