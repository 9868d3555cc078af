"""Creates a job's ConfigMaps, Secrets and Service on the winner, before the job.

A worker is checked before it gets the remote Workload, so that it preempts nothing for a job that
it cannot run. Only the winner is sent anything. What it is sent is owned by the remote Workload,
which exists before the job does and outlasts the job's pods.
"""

from dataclasses import dataclass, replace

from dispatcher.api import keys
from dispatcher.api.actions import Create, RequeueAfter
from dispatcher.api.kinds import CONFIG_MAP, MULTIKUEUE_CLUSTER, SECRET, SERVICE, WORKLOAD
from dispatcher.api.objects import is_deleting, name_of
from dispatcher.api.types import (
    MultiKueueCluster,
    MutableAnyJob,
    MutableWorkload,
    ObjectMeta,
    Workload,
)
from dispatcher.integrations.references import Reference, rename
from dispatcher.multicluster.core.creation import Creation, Proceed
from dispatcher.multicluster.core.dispatch import Dispatch, templates_of
from dispatcher.multicluster.core.remote_objects import Remote, run_labels, run_of
from dispatcher.multicluster.core.steps import (
    Found,
    Lookup,
    Read,
    Step,
)
from dispatcher.multicluster.core.view import DispatchView, Fault, WorkerState
from dispatcher.multicluster.propagation import contents, resources
from dispatcher.multicluster.propagation.needs import Needs, needs_on

_CHANGED = Fault(
    "CargoChanged", "the resources to propagate to the worker changed after it had won"
)
_RECHECK_SECONDS = 1.0


def wait_for_snapshots(
    creation: Creation[MutableWorkload], proceed: Proceed[MutableWorkload]
) -> list[Step]:
    """Holds back the remote Workload until the manager has recorded what it will propagate."""
    return proceed(creation) if resources.has_snapshots(creation.dispatch) else []


def check_resources(
    creation: Creation[MutableWorkload], proceed: Proceed[MutableWorkload]
) -> list[Step]:
    """Keeps a worker out of the race unless it has, or can be sent, all that the pods refer to.

    The remote Workload's pod templates get the names that the propagated resources will have.
    """
    dispatch, worker = creation.dispatch, creation.worker
    available = resources.resources_for(creation.view, dispatch, worker.name, creation.request.run)
    wanted = needs_on(dispatch, available)
    # A generated name cannot be taken, so it is read only to test the manager's permission. That
    # is in doubt after a failure too, because an open watch outlives the permission for it.
    failed = worker.name in dispatch.placement.failures
    asked = [
        reference
        for reference in available
        if failed or reference.kind is SERVICE or not worker.cluster.synced(reference.kind)
    ]
    reads = [wanted.read(reference) for reference in (*wanted.expected, *asked)]

    def then(found: Found) -> list[Step]:
        needs = wanted
        if any(read.kind is CONFIG_MAP for read in found.forbidden):
            needs = replace(wanted, sent=resources.without_config_maps(available))
        if obstacle := needs.forbidden(found) or needs.lacking(found) or needs.clash(found):
            return creation.refuse(obstacle)
        if digest := resources.hash_of(available, needs.sent):
            creation.body["metadata"]["annotations"][keys.CARGO] = digest
            rename(templates_of(creation.body), needs.sent)
        return proceed(creation)

    return [Lookup(resources.readable(reads), then)] if reads else then(Found())


def send_resources(
    creation: Creation[MutableAnyJob], proceed: Proceed[MutableAnyJob]
) -> list[Step]:
    """Has the job's ConfigMaps, Secrets and Service created on the winner before the job."""
    dispatch, remote = creation.dispatch, creation.remote
    assert remote.workload is not None and dispatch.job_kind is not None
    plan = _Plan.build(creation.view, dispatch, creation.worker, remote, remote.workload)
    if plan is None:
        return creation.fail(_CHANGED)
    needs = plan.needs
    if needs.sent:
        rename(dispatch.job_kind.editable_templates(creation.body).values(), needs.sent)
    reads = [*map(needs.read, needs.expected), *plan.reads]

    def then(found: Found) -> list[Step]:
        if lacking := needs.forbidden(found) or needs.lacking(found):
            return creation.fail(Fault("MissingOnWorker", lacking))
        if clash := needs.clash(found):
            return creation.fail(Fault("NameClash", clash))
        if plan.is_blocked(found):
            return [RequeueAfter(_RECHECK_SECONDS)]
        creates = plan.creates(found)
        if isinstance(creates, Fault):
            return creation.fail(creates)
        state = replace(creation.state, unchecked=needs.unchecked(found))
        return [creation.set_state(state), *proceed(creation.requiring(creates))]

    return [Lookup(resources.readable(reads), then)] if reads else proceed(creation)


def resync(
    view: DispatchView, dispatch: Dispatch, worker: WorkerState, remote: Remote
) -> list[Step]:
    """Recreates a propagated object that was deleted, because the job's next pod needs it."""
    if (
        not dispatch.placement.propagated
        or not (remote.job and remote.workload)
        or is_deleting(remote.job)
    ):
        return []
    plan = _Plan.build(view, dispatch, worker, remote, remote.workload)
    if plan is None or not any(worker.cluster.synced(reference.kind) for reference in plan.due):
        return []

    def then(found: Found) -> list[Step]:
        creates = plan.creates(found)
        return [] if isinstance(creates, Fault) else [*creates]

    return [Lookup(tuple(plan.reads), then)]


@dataclass(frozen=True, slots=True)
class _Plan:
    """The propagated objects that a winner still lacks, and the reads to create them."""

    needs: Needs
    due: list[Reference]
    """The objects to send, unless a live read shows that the worker has them."""
    trust: Read[MultiKueueCluster]
    metadata: ObjectMeta

    @staticmethod
    def build(
        view: DispatchView,
        dispatch: Dispatch,
        worker: WorkerState,
        remote: Remote,
        remote_workload: Workload,
    ) -> "_Plan | None":
        sent = resources.resources_of(view, dispatch, worker.name, dispatch.run, remote_workload)
        if sent is None:
            return None
        there = {(kind, name_of(obj)) for kind, obj in remote.propagated}
        metadata: ObjectMeta = {
            "namespace": dispatch.key[0],
            "labels": view.settings.ownership_labels | run_labels(dispatch.run),
            "annotations": {keys.WORKLOAD_NAME: dispatch.key[1]},
            "ownerReferences": resources.owned_by(WORKLOAD, remote_workload),
        }
        due = [reference for reference, name in sent.items() if (reference.kind, name) not in there]
        trust = Read(MULTIKUEUE_CLUSTER, ("", worker.name), on_manager=True)
        return _Plan(needs_on(dispatch, sent), due, trust, metadata)

    @property
    def reads(self) -> list[Read]:
        reads = [self.needs.read(reference) for reference in self.due]
        reads += [resources.snapshot_read(self.needs.dispatch, reference) for reference in self.due]
        # Before a Secret is sent, a live read must show that the worker is trusted.
        return (
            [*reads, self.trust]
            if any(reference.kind is SECRET for reference in self.due)
            else reads
        )

    def is_blocked(self, found: Found) -> bool:
        """Whether an earlier attempt's Service of the same name has yet to be deleted."""
        existing = filter(None, (found.get(self.needs.read(reference)) for reference in self.due))
        return any(is_deleting(obj) or run_of(obj) != self.needs.dispatch.run for obj in existing)

    def creates(self, found: Found) -> list[Create] | Fault:
        dispatch, creates = self.needs.dispatch, []
        for reference in self.due:
            target = self.needs.read(reference)
            if found.get(target) or target in found.forbidden:
                continue
            if reference.kind is SECRET and not resources.is_trusted(found.get(self.trust)):
                return _CHANGED
            snapshot, content = found.get(resources.snapshot_read(dispatch, reference)), None
            if snapshot and resources.is_snapshot_of(dispatch, snapshot):
                content = contents.remote_content(
                    reference.kind, snapshot, run_labels(dispatch.run)
                )
            if content is None:
                message = f"the manager's snapshot of {reference} is lost, so a new one is taken"
                return Fault(resources.SNAPSHOT_LOST, message)
            header = {"apiVersion": reference.kind.api_version, "kind": reference.kind.name}
            metadata = {**self.metadata, "name": target.key[1]}
            creates.append(Create(reference.kind, {**header, "metadata": metadata, **content}))
        return creates
