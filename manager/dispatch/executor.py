"""Performs the race's steps on one cluster."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from dispatcher.api.actions import Patch
from dispatcher.api.kinds import POD
from dispatcher.api.objects import Key, key_of
from dispatcher.controller.cluster import Cluster
from dispatcher.controller.runner import Controller
from dispatcher.integrations.pods import selector_text
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.core.refusals import NO_VERDICT, judge_clash, judge_refusal
from dispatcher.multicluster.core.remote_objects import addressed, delete_orphan_pods
from dispatcher.multicluster.core.steps import (
    CancelSending,
    ClearAttemptStates,
    ConfirmCurrent,
    ConfirmGone,
    ConfirmNoPods,
    DelayNextMove,
    DryRun,
    Found,
    Lookup,
    MarkUnsent,
    RecordRewrite,
    RemoteCreate,
    SetAttemptState,
    StartHeadStartWait,
    Step,
)
from dispatcher.multicluster.core.view import OPEN_GATES, DispatchView


class RaceController(Controller[Key]):
    """Writes go to `cluster`. The only other cluster that it ever asks is the manager's own."""

    def __init__(
        self,
        name: str,
        cluster: Cluster,
        decide: Callable[[Key, float], Sequence[Step]],
        *,
        manager: Cluster,
        view: DispatchView,
        on_note: Callable[[SetAttemptState], None],
        concurrency: int,
    ) -> None:
        super().__init__(name, cluster, decide, concurrency=concurrency)
        self._manager = manager
        self._view = view
        self._on_note = on_note

    async def perform(self, key: Key, action: Step) -> None:
        match action:
            case ConfirmCurrent():
                _require(action.holds(await self._manager.client.get(action.kind, *action.key)))
            case ConfirmGone():
                _require(action.holds(await self.cluster.client.get(action.kind, *action.key)))
            case ConfirmNoPods():
                await self._confirm_no_pods(action)
            case RemoteCreate():
                await self._offer(action)
            case Lookup():
                await self._look_up(key, action)
            case DryRun():
                await self._dry_run(key, action)
            case SetAttemptState():
                self._remember(action)
            case (
                ClearAttemptStates()
                | DelayNextMove()
                | StartHeadStartWait()
                | RecordRewrite()
                | MarkUnsent()
                | CancelSending()
            ):
                action.apply(self._view)
            case Patch(subresource="status") if self.cluster is not self._manager:
                await self._patch_status(action)
            case _:
                await super().perform(key, action)

    def _remember(self, note: SetAttemptState) -> None:
        if self._view.worker(note.worker).attempt_state(note.key, note.run) != note.state:
            note.apply(self._view)
            self._on_note(note)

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

    async def _patch_status(self, patch: Patch) -> None:
        """On a worker, this is how a preemption gate is opened."""
        denied = self._view.worker(self.cluster.client.name).denied
        try:
            await self.cluster.execute(patch)
        except ApiError as error:
            if error.status == 403:
                denied.add(OPEN_GATES)
            raise
        denied.discard(OPEN_GATES)

    async def _offer(self, offer: RemoteCreate) -> None:
        try:
            with self._sending(offer):
                await self.cluster.execute(addressed(offer.create, self.cluster.client.name))
        except ApiError as error:
            view, create = self._view, offer.create
            worker = view.worker(self.cluster.client.name)
            if error.reason == "AlreadyExists":
                existing = await self.cluster.client.get(create.kind, *key_of(create.body))
                note = judge_clash(view, worker, offer, existing, time.time())
            else:
                note = judge_refusal(view, worker, offer, error.status, error.message, time.time())
            if note:
                self._remember(note)
            raise

    @contextmanager
    def _sending(self, offer: RemoteCreate) -> Iterator[None]:
        """A job counts as sent from before its request, unless that provably had no effect."""
        view, key, run = self._view, offer.key, offer.run
        is_job = any(offer.create.kind is each.kind for each in view.settings.job_kinds)
        _require(not (is_job and run in view.cancelled_sends))
        was_unsent = is_job and view.unsent.get(key) == run
        if was_unsent:
            del view.unsent[key]
        try:
            yield
        except ApiError as error:
            if was_unsent and error.had_no_effect:
                view.unsent.setdefault(key, run)
            raise

    async def _confirm_no_pods(self, guard: ConfirmNoPods) -> None:
        selector = selector_text(guard.labels)
        try:
            pods = await self.cluster.client.list(POD, guard.namespace, labels=selector)
        except ApiError as error:
            if error.status != 403:
                raise
            _require(guard.holds_if_forbidden)
            return
        for stray in delete_orphan_pods(pods):
            await self.cluster.execute(stray)
        _require(guard.holds(pods))


def _require(holds: bool) -> None:
    if not holds:
        raise ApiError(409, "Conflict", "the cluster is not yet in the state that this step needs")
