"""Finds the pods that a job's users may reach: those of its current attempts, and no others."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from dispatcher.api.actions import RecordEvent, event
from dispatcher.api.kinds import JOB, POD, WORKLOAD
from dispatcher.api.objects import key_of, name_of, uid_of
from dispatcher.api.placement import UnreadablePlacementError, peek_placement
from dispatcher.api.reports.pod_access import WITHHELD
from dispatcher.api.store import ClusterView
from dispatcher.api.types import AnyJob, Pod
from dispatcher.api.workloads import by_owner, owner_value
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.references import containers_of
from dispatcher.jobframework.workload.ownership import is_controlled_by
from dispatcher.kube.client import Client
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.core.remote_objects import run_of
from dispatcher.multicluster.core.view import RunId
from manager.apiserver.requests import bad_request, not_found, worker_errors, worker_unavailable
from manager.clusters.registry import Workers

_WITHHELD_AS = {"exec": "exec", "attach": "exec", "portforward": "port-forward", "metrics": "top"}


@dataclass(frozen=True, slots=True)
class PlacedJob:
    """A job on the manager, and what runs for it on workers."""

    job_kind: JobKind
    job: AnyJob
    runs: dict[str, set[RunId]]
    """The current attempts of the job's Workloads, by worker."""
    containers: frozenset[str]
    """The containers that the job states. Whatever a worker injects is not the user's to enter."""


@dataclass(frozen=True, slots=True)
class Target:
    """A pod on a worker that is known to belong to the job."""

    placed: PlacedJob
    worker: str
    client: Client
    pod: Pod

    def container(self, name: str) -> tuple[str, str]:
        """The query parameter that names a container, which must be one of the job's own."""
        if name not in self.placed.containers:
            known = ", ".join(sorted(self.placed.containers))
            raise bad_request(f'the job has no container "{name}"; it has {known}')
        return "container", name

    def event(self, reason: str, what: str) -> RecordEvent:
        message = f"{what} pod {name_of(self.pod)} on worker {self.worker}"
        return event(self.placed.job_kind.kind, self.placed.job, reason, message)


def placed_job(view: ClusterView, job_kind: JobKind, job: AnyJob) -> PlacedJob:
    runs: dict[str, set[RunId]] = {}
    containers: set[str] = set()
    for workload in view.find(WORKLOAD, by_owner, owner_value(job_kind.kind.name, *key_of(job))):
        try:
            placement = peek_placement(workload)
        except UnreadablePlacementError:
            continue
        if placement.winner and is_controlled_by(workload, job):
            run = uid_of(workload), placement.attempt
            runs.setdefault(placement.winner.worker, set()).add(run)
            containers.update(
                container["name"]
                for pod_set in workload["spec"]["podSets"]
                for container in containers_of(pod_set["template"].get("spec", {}))
            )
    return PlacedJob(job_kind, job, runs, frozenset(containers))


class Targets:
    def __init__(self, view: ClusterView, workers: Workers, job_kinds: Sequence[JobKind]) -> None:
        self._view = view
        self._workers = workers
        self._job_kinds = {job_kind.kind.name: job_kind for job_kind in job_kinds}

    def job(self, namespace: str, name: str, kind: str = JOB.name) -> PlacedJob:
        job_kind = self._job_kinds.get(kind)
        if job_kind is None:
            raise bad_request(f"kind must be one of {', '.join(self._job_kinds)}")
        job = self._view.get(job_kind.kind, namespace, name)
        if job is None:
            raise not_found(f'there is no job "{name}" in namespace "{namespace}"')
        return placed_job(self._view, job_kind, job)

    async def pod(self, placed: PlacedJob, name: str) -> Target:
        """Another job's pod is reported as not existing."""
        namespace, job_name = key_of(placed.job)
        failure = None
        for worker, runs in placed.runs.items():
            try:
                client = self.client(worker)
                with worker_errors(worker):
                    pod = await client.get(POD, namespace, name)
            except ApiError as error:
                failure = error
                continue
            if pod is not None and run_of(pod) in runs:
                return Target(placed, worker, client, pod)
        raise failure or not_found(f"job {job_name} has no running pod {name}")

    def client(self, name: str) -> Client:
        worker, health = self._workers.get(name), self._workers.health(name)
        if worker is None or health.state == "lost":
            raise worker_unavailable(name, f"it is inactive ({health.reason})")
        return worker.cluster.client


@contextmanager
def access_errors(worker: str, subresource: str) -> Iterator[None]:
    """Rewords a worker's errors. Its refusal is its administrator's choice, and not a fault."""
    try:
        yield
    except ApiError as error:
        if error.status == 403:
            raise ApiError(
                403,
                WITHHELD,
                f"the administrator of worker {worker} withholds the right to "
                f"{_WITHHELD_AS[subresource]}, or has not yet granted it with kfleet cluster add",
            ) from None
        if error.status in (0, 401):
            raise worker_unavailable(worker, error.message) from None
        status = error.status if error.status < 500 else 500
        raise ApiError(status, error.reason, f"on worker {worker}: {error.message}") from None
