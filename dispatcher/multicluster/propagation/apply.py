"""What comes before the two creates on a worker. With nothing to do, each is passed on as it is.

A worker is asked before it gets the Workload copy, so that it preempts nothing for a job that it
cannot run. Only the winner is sent anything. Its copies belong to the Workload copy, which exists
before the job does and outlasts the job's pods.
"""

from dataclasses import dataclass, replace
from functools import partial

from dispatcher.api import keys
from dispatcher.api.actions import Create, RequeueAfter
from dispatcher.api.kinds import CONFIG_MAP, MULTIKUEUE_CLUSTER, SECRET, SERVICE, WORKLOAD
from dispatcher.api.objects import Json, is_deleting, name_of
from dispatcher.integrations.references import Reference, rename
from dispatcher.multicluster.core.dispatch import Dispatch
from dispatcher.multicluster.core.refusals import back_off
from dispatcher.multicluster.core.remote_objects import Remote, run_labels, run_of
from dispatcher.multicluster.core.steps import (
    Found,
    Lookup,
    Read,
    RemoteCreate,
    SetAttemptState,
    Step,
)
from dispatcher.multicluster.core.view import DispatchView, Fault, WorkerState
from dispatcher.multicluster.propagation import contents, resources
from dispatcher.multicluster.propagation.needs import Needs, needs_on
from dispatcher.multicluster.propagation.set_up import set_up_for
from dispatcher.multicluster.storage.job_claims import with_claims

_CHANGED = Fault("CargoChanged", "what may be sent to the worker changed after it had won")
_UNTIL_GONE = 1.0


def create_remote_workload(
    view: DispatchView, dispatch: Dispatch, worker: WorkerState, offer: RemoteCreate, now: float
) -> list[Step]:
    if not resources.has_snapshots(dispatch):
        return []
    whole = resources.resources_for(view, dispatch, worker.name, offer.run)
    wanted, set_up = needs_on(dispatch, whole), set_up_for(view, dispatch, worker)
    # A name of our own making is free. It is read only where the permission is in doubt, as it is
    # after a failure: an open watch outlives the permission for it.
    failed = worker.name in dispatch.placement.failures
    asked = [
        each
        for each in whole
        if failed or each.kind is SERVICE or not worker.cluster.synced(each.kind)
    ]
    reads = [*map(wanted.read, [*wanted.expected, *asked]), *(set_up.reads if set_up else ())]

    def then(found: Found) -> list[Step]:
        needs = wanted
        if any(read.kind is CONFIG_MAP for read in found.forbidden):
            needs = replace(wanted, sent=resources.without_config_maps(whole))
        obstacle = set_up.obstacle(found) if set_up else ""
        if (
            obstacle := obstacle
            or needs.barred(found)
            or needs.lacking(found)
            or needs.clash(found)
        ):
            return [back_off(view, worker, offer.key, offer.run, obstacle, now)]
        if stamp := resources.hash_of(whole, needs.sent):
            remote_workload = offer.create.body
            remote_workload["metadata"]["annotations"][keys.CARGO] = stamp
            rename(resources.templates_of(remote_workload), needs.sent)
        creates = set_up.creates(found) if set_up else []
        return [*(replace(offer, create=each) for each in creates), offer]

    return [Lookup(resources.readable(reads), then)] if reads else then(Found())


def offer_job(
    view: DispatchView, dispatch: Dispatch, worker: WorkerState, remote: Remote, offer: RemoteCreate
) -> list[Step]:
    proceed = partial(_create_with_resources, view, dispatch, worker, remote, offer)
    return with_claims(view, dispatch, worker, offer, proceed)


def _create_with_resources(
    view: DispatchView, dispatch: Dispatch, worker: WorkerState, remote: Remote, offer: RemoteCreate
) -> list[Step]:
    assert remote.workload is not None and dispatch.job_kind is not None
    plan = _Plan.plan(view, dispatch, worker, remote, remote.workload)
    if plan is None:
        return [_fail(dispatch, worker, _CHANGED)]
    needs = plan.needs
    if needs.sent:
        rename(dispatch.job_kind.pod_templates(offer.create.body).values(), needs.sent)
    reads = [*map(needs.read, needs.expected), *plan.reads]

    def then(found: Found) -> list[Step]:
        if lacking := needs.barred(found) or needs.lacking(found):
            return [_fail(dispatch, worker, Fault("MissingOnWorker", lacking))]
        if clash := needs.clash(found):
            return [_fail(dispatch, worker, Fault("NameClash", clash))]
        if plan.is_blocked(found):
            return [RequeueAfter(_UNTIL_GONE)]
        creates = plan.creates(found)
        if isinstance(creates, Fault):
            return [_fail(dispatch, worker, creates)]
        state = replace(
            worker.attempt_state(offer.key, offer.run), unchecked=needs.unchecked(found)
        )
        updated = SetAttemptState(worker.name, offer.key, offer.run, state)
        return [updated, *(replace(offer, create=each) for each in creates), offer]

    return [Lookup(resources.readable(reads), then)] if reads else [offer]


def resync(
    view: DispatchView, dispatch: Dispatch, worker: WorkerState, remote: Remote
) -> list[Step]:
    """Puts back a copy that was deleted under its job, whose next pod would wait for it."""
    if (
        not dispatch.placement.propagated
        or not (remote.job and remote.workload)
        or is_deleting(remote.job)
    ):
        return []
    plan = _Plan.plan(view, dispatch, worker, remote, remote.workload)
    if plan is None or not any(worker.cluster.synced(each.kind) for each in plan.due):
        return []

    def then(found: Found) -> list[Step]:
        creates = plan.creates(found)
        return [] if isinstance(creates, Fault) else [*creates]

    return [Lookup(tuple(plan.reads), then)]


def _fail(dispatch: Dispatch, worker: WorkerState, fault: Fault) -> SetAttemptState:
    state = replace(worker.attempt_state(dispatch.key, dispatch.run), fault=fault)
    return SetAttemptState(worker.name, dispatch.key, dispatch.run, state)


@dataclass(frozen=True, slots=True)
class _Plan:
    needs: Needs
    due: list[Reference]
    """To be sent, unless the worker turns out to have them."""
    trust: Read
    metadata: Json

    @staticmethod
    def plan(
        view: DispatchView,
        dispatch: Dispatch,
        worker: WorkerState,
        remote: Remote,
        remote_workload: Json,
    ) -> "_Plan | None":
        sent = resources.resources_of(view, dispatch, worker.name, dispatch.run, remote_workload)
        if sent is None:
            return None
        there = {(kind, name_of(obj)) for kind, obj in remote.propagated}
        metadata = {
            "namespace": dispatch.key[0],
            "labels": view.settings.ownership_labels | run_labels(dispatch.run),
            "annotations": {keys.WORKLOAD_NAME: dispatch.key[1]},
            "ownerReferences": resources.owned_by(WORKLOAD, remote_workload),
        }
        due = [each for each, name in sent.items() if (each.kind, name) not in there]
        trust = Read(MULTIKUEUE_CLUSTER, ("", worker.name), on_manager=True)
        return _Plan(needs_on(dispatch, sent), due, trust, metadata)

    @property
    def reads(self) -> list[Read]:
        reads = [self.needs.read(each) for each in self.due]
        reads += [resources.snapshot_read(self.needs.dispatch, each) for each in self.due]
        # No Secret leaves on the word of a cache.
        return [*reads, self.trust] if any(each.kind is SECRET for each in self.due) else reads

    def is_blocked(self, found: Found) -> bool:
        """An earlier attempt's Service has yet to go."""
        existing = filter(None, (found.get(self.needs.read(each)) for each in self.due))
        return any(is_deleting(obj) or run_of(obj) != self.needs.dispatch.run for obj in existing)

    def creates(self, found: Found) -> list[Create] | Fault:
        dispatch, creates = self.needs.dispatch, []
        for each in self.due:
            target = self.needs.read(each)
            if found.get(target) or target in found.forbidden:
                continue
            if each.kind is SECRET and not resources.is_trusted(found.get(self.trust)):
                return _CHANGED
            snapshot, content = found.get(resources.snapshot_read(dispatch, each)), None
            if snapshot and resources.is_snapshot_of(dispatch, snapshot):
                content = contents.remote_content(each.kind, snapshot, run_labels(dispatch.run))
            if content is None:
                message = f"the manager's snapshot of {each} is lost, so it is taken anew"
                return Fault(resources.SNAPSHOT_LOST, message)
            header = {"apiVersion": each.kind.api_version, "kind": each.kind.name}
            metadata = {**self.metadata, "name": target.key[1]}
            creates.append(Create(each.kind, {**header, "metadata": metadata, **content}))
        return creates
