"""Performs the race's steps on one cluster."""

from collections.abc import Callable
from functools import partial

from dispatcher.api.actions import Action
from dispatcher.api.kinds import OWN_ACCESS_REVIEW, POD, WORKLOAD
from dispatcher.api.objects import Key
from dispatcher.controller.cluster import Cluster
from dispatcher.controller.executor import Context, Executor, Operation
from dispatcher.integrations.pods import selector_text
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.core.refusals import NO_VERDICT, judge_clash, judge_refusal
from dispatcher.multicluster.core.remote_objects import addressed
from dispatcher.multicluster.core.steps import (
    CancelSending,
    ChargeBudgets,
    CheckRights,
    ClearAttemptStates,
    ConfirmCurrent,
    ConfirmGone,
    ConfirmNoPods,
    DelayNextMove,
    DryRun,
    Found,
    Lookup,
    MarkUnsent,
    OpenPreemptionGate,
    RecordFileRights,
    RecordRewrite,
    RemoteCreate,
    SendJob,
    SetAttemptState,
    StartHeadStartWait,
    Step,
)
from dispatcher.multicluster.core.view import OPEN_GATES, DispatchView
from manager.dispatch.metrics import observe_remote_workload


class DispatchExecutor(Executor[Key]):
    """Writes to its controller's cluster. The only other cluster that it reads is the manager's."""

    def __init__(
        self,
        context: Context[Key],
        manager: Cluster,
        view: Callable[[], DispatchView],
        on_attempt_state: Callable[[SetAttemptState], None],
        role: str = "leader",
    ) -> None:
        super().__init__(context)
        self._role = role
        self._manager = manager
        self._current_view = view
        self._on_attempt_state = on_attempt_state

    @property
    def _view(self) -> DispatchView:
        return self._current_view()

    async def perform(self, key: Key, action: Step | Operation) -> None:
        match action:
            case ConfirmCurrent():
                _require(action.holds(await self._manager.client.get(action.kind, *action.key)))
            case ConfirmGone():
                _require(action.holds(await self.cluster.client.get(action.kind, *action.key)))
            case ConfirmNoPods():
                await self._confirm_no_pods(action)
            case SendJob():
                await self._send_job(action)
            case RemoteCreate():
                await self._create(action)
            case Lookup():
                await self._look_up(key, action)
            case DryRun():
                await self._dry_run(key, action)
            case CheckRights():
                await self._check_rights(key, action)
            case SetAttemptState():
                self._set_attempt_state(action)
            case (
                ClearAttemptStates()
                | DelayNextMove()
                | StartHeadStartWait()
                | RecordRewrite()
                | RecordFileRights()
                | MarkUnsent()
                | CancelSending()
                | ChargeBudgets()
            ):
                action.apply(self._view)
            case OpenPreemptionGate():
                await self._open_gate(key, action.patch)
            case _:
                await super().perform(key, action)

    def _set_attempt_state(self, change: SetAttemptState) -> None:
        if self._view.worker(change.worker).attempt_state(change.key, change.run) != change.state:
            change.apply(self._view)
            self._on_attempt_state(change)

    async def _look_up(self, key: Key, lookup: Lookup) -> None:
        found = Found()
        for read in lookup.reads:
            cluster = self._manager if read.on_manager else self.cluster
            try:
                found.objects[read] = await cluster.client.get(read.kind, *read.key)
            except ApiError as error:
                if error.status != 403:
                    raise
                found.forbidden.append(read)
        for listing in lookup.listings:
            try:
                found.lists[listing] = await self.cluster.client.list(
                    listing.kind, listing.namespace, labels=listing.labels, fields=listing.fields
                )
            except ApiError as error:
                if error.status != 403:
                    raise
        try:
            for step in lookup.then(found):
                await self.perform(key, step)
        except ApiError as error:
            for step in lookup.after_failure(error.status, error.message):
                await self.perform(key, step)
            raise

    async def _dry_run(self, key: Key, dry_run: DryRun) -> None:
        create = addressed(dry_run.create, self.cluster.client.name)
        try:
            answer = await self.cluster.client.create(create.kind, create.body, dry_run=True)
        except ApiError as error:
            if error.status in NO_VERDICT:
                raise
            answer = None
        for step in dry_run.then(answer):
            await self.perform(key, step)

    async def _check_rights(self, key: Key, check: CheckRights) -> None:
        denied = []
        for right in check.rights:
            resource, _, subresource = right.resource.partition("/")
            attributes = right._asdict() | {"resource": resource, "subresource": subresource}
            review = {"metadata": {}, "spec": {"resourceAttributes": attributes}}
            answer = await self.cluster.client.create(OWN_ACCESS_REVIEW, review)
            if not answer["status"]["allowed"]:
                denied.append(right)
        for step in check.then(denied):
            await self.perform(key, step)

    async def _open_gate(self, key: Key, patch: Action) -> None:
        denied = self._view.worker(self.cluster.client.name).denied
        try:
            await self.perform(key, patch)
        except ApiError as error:
            if error.status == 403:
                denied.add(OPEN_GATES)
            raise
        denied.discard(OPEN_GATES)

    async def _create(self, remote: RemoteCreate, undo: Callable[[], None] | None = None) -> None:
        try:
            await self.cluster.execute(addressed(remote.create, self.cluster.client.name))
        except ApiError as error:
            if undo and error.had_no_effect:
                undo()
            view, create = self._view, remote.create
            worker = view.worker(self.cluster.client.name)
            if error.reason == "AlreadyExists":
                existing = await self.cluster.client.get(create.kind, *create.key)
                change = judge_clash(view, worker, remote, existing, self.clock.time())
            else:
                change = judge_refusal(
                    view, worker, remote, error.status, error.message, self.clock.time()
                )
            if change:
                self._set_attempt_state(change)
            raise
        if remote.create.kind is WORKLOAD and (
            own := self._view.manager.get(WORKLOAD, *remote.key)
        ):
            observe_remote_workload(own, self.cluster.client.name, self._role)

    async def _send_job(self, send: SendJob) -> None:
        _require(send.holds(self._view))
        is_first = send.mark_sent(self._view)
        await self._create(send, partial(send.mark_unsent, self._view) if is_first else None)

    async def _confirm_no_pods(self, guard: ConfirmNoPods) -> None:
        selector = selector_text(guard.labels)
        try:
            pods = await self.cluster.client.list(POD, guard.namespace, labels=selector)
        except ApiError as error:
            if error.status != 403:
                raise
            _require(guard.holds_if_forbidden)
            return
        for deletion in guard.deletions(pods, self._view.settings.all_job_kinds):
            await self.cluster.execute(deletion)
        _require(guard.holds(pods))


def _require(holds: bool) -> None:
    if not holds:
        raise ApiError(409, "Conflict", "the cluster is not yet in the state that this step needs")
