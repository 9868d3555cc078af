"""Clears `managedFields` on a dispatched job's new Workload.

The API server tracks them only where there are some, and they are nearly half of a Workload's
size and of the cost of each write to it. A create cannot ask to go without, so a webhook does it.
"""

from dispatcher.api import keys
from dispatcher.api.kinds import WORKLOAD
from dispatcher.server.process import Process
from dispatcher.webhooks.webhook import Review, Webhook

_IS_DISPATCHED = f"'{keys.PLACEMENT_FINALIZER}' in object.metadata.?finalizers.orValue([])"


def setup(process: Process) -> None:
    # A stock Kueue writes its Workloads by server-side apply, which needs them.
    if process.admission and process.role == "manager":
        process.add_webhook(
            Webhook(
                f"untracked-{WORKLOAD.plural}",
                WORKLOAD,
                ("CREATE",),
                mutating=True,
                handle=_clear,
                match_conditions=(_IS_DISPATCHED,),
                needed=False,
            )
        )


async def _clear(review: Review) -> None:
    metadata = review.obj["metadata"]
    if all(entry.get("operation") == "Update" for entry in metadata.get("managedFields") or ()):
        metadata.pop("managedFields", None)
