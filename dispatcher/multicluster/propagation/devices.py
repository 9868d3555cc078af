"""Tells a nominated worker which devices a job's ResourceClaimTemplates ask for.

Only the winner is sent the templates, and a worker must count their devices in order to win.
"""

from dispatcher.api import keys
from dispatcher.api.formats.devices import Requests, UncountableError, encode_sent, requests_of
from dispatcher.api.kinds import RESOURCE_CLAIM_TEMPLATE
from dispatcher.api.types import MutableWorkload
from dispatcher.multicluster.core.creation import Creation, Proceed
from dispatcher.multicluster.core.steps import Found, Lookup, Step
from dispatcher.multicluster.propagation import contents, resources


def state_devices(
    creation: Creation[MutableWorkload], proceed: Proceed[MutableWorkload]
) -> list[Step]:
    """Reads the snapshots, so that the worker is charged for exactly what it may be sent."""
    dispatch, worker = creation.dispatch, creation.worker.name
    if not dispatch.placement.propagated:
        return proceed(creation)
    sent = resources.resources_for(creation.view, dispatch, worker, creation.request.run)
    reads = {
        name: (reference, resources.snapshot_read(dispatch, reference))
        for reference, name in sent.items()
        if reference.kind is RESOURCE_CLAIM_TEMPLATE
    }

    def then(found: Found) -> list[Step]:
        stated: dict[str, Requests] = {}
        for name, (reference, read) in reads.items():
            snapshot = found.get(read)
            template = snapshot and contents.remote_content(reference.kind, snapshot, {})
            if not template or not resources.is_snapshot_of(dispatch, snapshot):
                return creation.refuse(f"the manager's snapshot of {reference} is lost")
            try:
                stated[name] = requests_of(template)
            except UncountableError as error:
                return creation.refuse(f"{reference}: {error}")
        creation.body["metadata"]["annotations"][keys.DEVICES] = encode_sent(stated)
        return proceed(creation)

    return [Lookup(tuple(read for _, read in reads.values()), then)] if reads else proceed(creation)
