"""The creation of a remote Workload or job, and the optional stages that run before it.

A stage is given the `Creation` and a function `proceed`, which runs the remaining stages and then
the create itself. It may pass straight on, read from the worker first, edit the object, ask for
other objects to be created ahead of it, or stop the creation by not proceeding. A stage that does
not apply to a job must cost that job no request. The lists of stages are in `remote.create`.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic, TypeAlias, TypeVar

from dispatcher.api.actions import Create
from dispatcher.multicluster.core.dispatch import Dispatch
from dispatcher.multicluster.core.refusals import back_off
from dispatcher.multicluster.core.remote_objects import Remote
from dispatcher.multicluster.core.steps import RemoteCreate, SetAttemptState, Step
from dispatcher.multicluster.core.view import AttemptState, DispatchView, Fault, WorkerState

_Body = TypeVar("_Body")


@dataclass(frozen=True, slots=True)
class Creation(Generic[_Body]):
    """One remote Workload or job that is about to be created on a worker."""

    view: DispatchView
    dispatch: Dispatch
    worker: WorkerState
    remote: Remote
    """What the worker already has of this attempt."""
    request: RemoteCreate
    body: _Body
    """The object that `request` creates. A stage may edit it in place."""
    now: float
    prerequisites: tuple[Create, ...] = ()
    """Objects to create first. They are created only if every stage proceeds."""

    @property
    def state(self) -> AttemptState:
        return self.worker.attempt_state(self.request.key, self.request.run)

    def requiring(self, creates: Iterable[Create]) -> "Creation[_Body]":
        """Returns this creation with more objects to create first."""
        return replace(self, prerequisites=(*self.prerequisites, *creates))

    def set_state(self, state: AttemptState) -> Step:
        return SetAttemptState(self.worker.name, self.request.key, self.request.run, state)

    def refuse(self, reason: str) -> list[Step]:
        """Records why the worker cannot have a remote Workload now. It is retried with back-off."""
        key, run = self.request.key, self.request.run
        return [back_off(self.view, self.worker, key, run, reason, self.now)]

    def fail(self, fault: Fault) -> list[Step]:
        """Records that the winner cannot be sent the job, which ends this attempt."""
        return [self.set_state(replace(self.state, fault=fault))]


Proceed: TypeAlias = Callable[[Creation[_Body]], list[Step]]
CreationStage: TypeAlias = Callable[[Creation[_Body], Proceed[_Body]], list[Step]]


def run_stages(stages: Sequence[CreationStage[_Body]], creation: Creation[_Body]) -> list[Step]:
    """Runs the stages in order, and then creates the prerequisites and the object itself."""
    if stages:
        return stages[0](creation, partial(run_stages, stages[1:]))
    request = creation.request
    first = (RemoteCreate(create, request.key, request.run) for create in creation.prerequisites)
    return [*first, request]
