"""Gets the manager its rights in a job's namespace on a worker that confines it.

There the manager can write nothing in a namespace until it has bound itself to one role in it. That
takes one write for each namespace and worker, before the first remote Workload.
"""

from dispatcher.api import keys
from dispatcher.api.actions import Create, RequeueAfter
from dispatcher.api.formats.times import parse_time
from dispatcher.api.kinds import CLUSTER_ROLE_BINDING, LOCAL_QUEUE, NAMESPACE, ROLE_BINDING
from dispatcher.api.objects import is_deleting
from dispatcher.api.types import MutableWorkload, Namespace
from dispatcher.multicluster.clusters import namespaces
from dispatcher.multicluster.core.creation import Creation, Proceed
from dispatcher.multicluster.core.steps import CheckRights, DryRun, Found, Lookup, Read, Step
from dispatcher.multicluster.core.view import DispatchView, WorkerState
from dispatcher.multicluster.remote.set_up import set_up_for, why_not_allowed

_NEW_FOR_SECONDS = 3.0
"""An API server applies a new RoleBinding a moment after it has stored it."""
_RETRY_SECONDS = 0.05


def ensure_access(
    creation: Creation[MutableWorkload], proceed: Proceed[MutableWorkload]
) -> list[Step]:
    """Creates the manager's RoleBinding if it is missing, and waits until it is in effect."""
    view, dispatch, worker = creation.view, creation.dispatch, creation.worker
    steps = proceed(creation)
    if not steps or not worker.confines_manager:
        return steps
    namespace, refused, now = dispatch.key[0], creation.refuse, creation.now
    binding = worker.cluster.peek(ROLE_BINDING, namespace, keys.REMOTE_JOBS_ROLE)
    if binding is None:
        read, set_up = Read(NAMESPACE, ("", namespace)), set_up_for(view, dispatch, worker)

        def bind(found: Found) -> list[Step]:
            if obstacle := set_up.obstacle(found) if set_up else "":
                return refused(obstacle)
            if present := found.get(read):
                if not (obstacle := why_not_allowed(view, worker, present)):
                    return [_bind(view, worker, present), RequeueAfter(0)]
                # Where nothing would create the queue, a label on the namespace would not help.
                queue = dispatch.workload["spec"].get("queueName", "")
                has_queue = set_up or worker.cluster.peek(LOCAL_QUEUE, namespace, queue)
                return refused(obstacle if has_queue else f"LocalQueue {queue} doesn't exist")
            if set_up is None:
                return refused(f'namespaces "{namespace}" not found')
            new = set_up.new_namespace()
            return [Create(NAMESPACE, new), _bind(view, worker, new), RequeueAfter(0)]

        return [Lookup(set_up.reads if set_up else (read,), bind, refused)]

    is_new = abs(now - parse_time(binding["metadata"]["creationTimestamp"])) < _NEW_FOR_SECONDS
    if not is_new and not any(isinstance(step, Lookup | DryRun | CheckRights) for step in steps):
        return steps
    # Only the binding lets us get it. Without this check, a read that is refused because the
    # binding is not yet in effect would be taken for a right that the worker withholds.
    check = Read(ROLE_BINDING, (namespace, keys.REMOTE_JOBS_ROLE))

    def then(found: Found) -> list[Step]:
        if check not in found.forbidden:
            return steps
        if is_new:
            return [RequeueAfter(_RETRY_SECONDS)]
        return refused(f"the RoleBinding {'/'.join(check.key)} gives the manager no access")

    return [Lookup((check,), then)]


def restore_access(view: DispatchView, worker: WorkerState, namespace: str) -> list[Step]:
    """Recreates a missing RoleBinding where we have jobs, which cannot be stopped without it."""
    if not worker.confines_manager or worker.cluster.peek(
        ROLE_BINDING, namespace, keys.REMOTE_JOBS_ROLE
    ):
        return []
    read = Read(NAMESPACE, ("", namespace))

    def bind(found: Found) -> list[Step]:
        present = found.get(read)
        if present is None or is_deleting(present) or why_not_allowed(view, worker, present):
            return []
        return [_bind(view, worker, present)]

    return [Lookup((read,), bind)]


def _bind(view: DispatchView, worker: WorkerState, namespace: Namespace) -> Create:
    account = worker.cluster.peek(CLUSTER_ROLE_BINDING, "", keys.REMOTE_ACCOUNT) or {}
    labels = view.settings.ownership_labels
    if not namespaces.is_open_by_label(namespace):
        labels[keys.ALLOWED_BY_LOCAL_QUEUE] = "true"
    name, subjects = namespace["metadata"]["name"], account.get("subjects") or []
    return Create(ROLE_BINDING, namespaces.role_binding(name, subjects, labels))
