"""Sends a job's runtime with it, for a kind that keeps its pod templates in such an object.

Each attempt has a runtime of its own, which its remote Workload owns. So a worker needs no runtime
of the name that the user gave, and one of that name that differs has no effect.
"""

from dispatcher.api import keys
from dispatcher.api.actions import Create
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import uid_of
from dispatcher.api.types import MutableAnyJob
from dispatcher.multicluster.core.creation import Creation, Proceed
from dispatcher.multicluster.core.remote_objects import run_labels
from dispatcher.multicluster.core.steps import Found, Lookup, Read, Step
from dispatcher.multicluster.propagation.resources import owned_by


def send_runtime(creation: Creation[MutableAnyJob], proceed: Proceed[MutableAnyJob]) -> list[Step]:
    """This must be the last stage, as the runtime holds all edits to the pod templates."""
    dispatch, owner = creation.dispatch, creation.remote.workload
    job_kind = dispatch.job_kind
    if job_kind is None or owner is None or not job_kind.runtime_kinds:
        return proceed(creation)
    namespace, name = dispatch.key[0], f"{dispatch.job_name[:50]}-{uid_of(owner)[:8]}"
    runtime = job_kind.detach_runtime(creation.body, name)
    kind, _ = job_kind.runtime_of(creation.body)
    metadata = runtime["metadata"]
    metadata["labels"] |= creation.view.settings.ownership_labels | run_labels(dispatch.run)
    metadata |= {
        "namespace": namespace,
        "annotations": {keys.WORKLOAD_NAME: dispatch.key[1]},
        "ownerReferences": owned_by(WORKLOAD, owner),
    }
    read = Read(kind, (namespace, name))

    def then(found: Found) -> list[Step]:
        return proceed(creation.requiring([] if found.get(read) else [Create(kind, runtime)]))

    return [Lookup((read,), then)]
