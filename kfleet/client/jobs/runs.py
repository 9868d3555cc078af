"""Reads a job's pods, Events, logs and position in its queue, with the user's own credentials.

For a dispatched job they come from the manager's aggregated API. A job that runs on this cluster
has ordinary pods, which are read directly unless the archive has their logs.
"""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field, replace

import orjson

from dispatcher.api.kinds import EVENT, POD
from dispatcher.api.objects import Json, Key, key_of, uid_of
from dispatcher.api.reports.archive import ARCHIVE_UNAVAILABLE, STORE_UNAVAILABLE
from dispatcher.api.reports.deleted_pods import DeletedPod, parse_deleted_pod, read_deleted_pods
from dispatcher.api.reports.runs import (
    MAX_PODS,
    POSITION,
    RUN,
    WORKER_UNAVAILABLE,
    failure_of,
    is_troubled,
    latest_events,
    most_telling,
    summarize_pod,
)
from dispatcher.api.types import Pod
from dispatcher.integrations.pods import index_label, selector_text
from dispatcher.kube.client import ApiError, Client, path_of
from kfleet.client.errors import Exit, KfleetError, from_api_error
from kfleet.client.jobs.summary import Position, Summary

_POSITIONS_TIMEOUT = 5.0


class RunError(KfleetError):
    """A job's pods or logs cannot be read. Callers that can do without them catch this."""

    def __init__(self, cause: str, next_step: str = "", exit_code: int = Exit.FAILED) -> None:
        super().__init__(cause, next_step, exit_code)
        self.cause = cause


@dataclass(frozen=True, slots=True)
class Run:
    """The pods of one attempt of a job."""

    attempt: int = 0
    """It is 0 if no attempt has begun, or if the job runs on this cluster or is spread."""
    worker: str = ""
    pods: list[Json] = field(default_factory=list)
    """The pods, in the form that `summarize_pod` gives."""
    omitted: int = 0
    """How many more pods there are than `pods` lists."""
    kept: bool = False
    """Whether the pods have been deleted, and `pods` is what the archive has kept about them."""
    deleted: list[DeletedPod] = field(default_factory=list)
    """A few pods that failed or were disrupted, and have been deleted."""
    unreachable: list[str] = field(default_factory=list)
    """For a spread array: why the pods on some of its workers are missing."""
    archive_problem: str = ""
    """Why pods that have been deleted may be missing."""

    @property
    def pods_not_in_deleted(self) -> list[Json]:
        """`deleted` knows better than the archive why a pod is gone."""
        names = {pod.name for pod in self.deleted}
        return [pod for pod in self.pods if not ("kept" in pod and pod["name"] in names)]

    @property
    def exit_code(self) -> int | None:
        """The exit code of the pod that failed last, or None if none is known to have failed."""
        newest_first = sorted(self.pods, key=lambda pod: pod["created"], reverse=True)
        failures = (
            failure_of(container) for pod in newest_first for container in pod["containers"]
        )
        codes = [int(failure["exitCode"]) for failure in failures if failure]
        codes += [pod.code for pod in reversed(self.deleted) if pod.code]
        return next(iter(codes), None)


class Runs:
    """Reads what jobs do at run time, on a worker or on this cluster. Failures raise RunError."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._knows_no_archive = False

    async def get(self, job: Summary, attempt: int = 0, index: int | None = None) -> Run:
        """Reads one attempt's pods. Attempt 0 means the current one, or else the last."""
        with self._translating_errors():
            if not job.is_dispatched:
                label = index_label(job.job_kind, job.job)
                pods = [summarize_pod(pod, label) for pod in await self._local_pods(job)]
                pods = [pod for pod in pods if index in (None, pod["index"])]
                return Run(
                    pods=most_telling(pods, MAX_PODS),
                    omitted=max(0, len(pods) - MAX_PODS),
                    deleted=read_deleted_pods(job.job),
                )
            run = await self._get_from_manager(
                job, "", attempt, index="" if index is None else str(index)
            )
        return _parse_run(run)

    async def get_with_archived(self, job: Summary, attempt: int, index: int | None) -> Run:
        """As `get`, with every pod whose log the archive has. The job may have been deleted."""
        if self._knows_no_archive:
            return await self.get(job, attempt, index)
        params = {"uid": uid_of(job.job), "index": "" if index is None else str(index)}
        try:
            run = _parse_run(
                await self._get_from_manager(job, "", attempt, archived="true", **params)
            )
        except ApiError as error:
            if job.is_dispatched and error.status != 400:
                raise to_run_error(error, self._client.server) from None
            # The manager may be older than the archive. A cluster with an agent has neither.
            self._knows_no_archive = error.status in (400, 403, 404)
            return await self.get(job, attempt, index)
        if job.is_dispatched:
            return run
        local, archived = await self.get(job, attempt, index), {pod["uid"]: pod for pod in run.pods}
        live = [
            pod | {"archived": True} if archived.pop(pod["uid"], None) else pod
            for pod in local.pods
        ]
        pods = most_telling([*live, *archived.values()], MAX_PODS)
        return replace(local, pods=pods, archive_problem=run.archive_problem)

    async def failed_pods(self, job: Summary) -> Run:
        """Reads the pods that have failed, however many there are, by index and then by age."""
        run = await self.get(job)
        pods = [pod for pod in run.pods if pod["phase"] == "Failed"]
        # Failed pods are the last to be left out.
        if not run.omitted or any(not is_troubled(pod) for pod in run.pods):
            return replace(run, pods=pods, omitted=0)
        with self._translating_errors():
            if not job.is_dispatched:
                pods = [summarize_pod(pod) for pod in await self._local_pods(job)]
                pods = most_telling([pod for pod in pods if pod["phase"] == "Failed"], len(pods))
                return replace(run, pods=pods, omitted=0)
            pods, start = [], 0
            while run.omitted:
                run = _parse_run(await self._get_from_manager(job, "", 0, failedFrom=str(start)))
                pods += run.pods
                start = max([start + 1, *(pod["index"] or 0 for pod in run.pods)])
        return replace(run, pods=list({pod["uid"]: pod for pod in pods}.values()))

    async def events(self, job: Summary, attempt: int = 0) -> list[Json]:
        """Reads the Events of the job and its pods, in the form that `summarize_event` gives."""
        with self._translating_errors():
            if job.is_dispatched:
                return list((await self._get_from_manager(job, "events", attempt))["events"])
            uids = {uid_of(obj) for obj in (job.job, *await self._local_pods(job))}
            return latest_events(await self._client.list(EVENT, job.namespace), uids)

    @asynccontextmanager
    async def log(
        self, job: Summary, attempt: int, pod: str, container: str, options: dict[str, str]
    ) -> AsyncIterator[AsyncIterator[bytes]]:
        """Opens a container's log. `options` are Kubernetes' own, such as follow and tailLines.

        For a pod whose log the archive has, they also have its `podUID`.
        """
        options = {**options, "container": container}
        path = path_of(POD, job.namespace, pod, "log")
        if "podUID" in options:
            options["uid"] = uid_of(job.job)
        if job.is_dispatched or "podUID" in options:
            path = path_of(RUN, job.namespace, job.name, "log")
            options = {**options, **_attempt_of(job, attempt), "pod": pod}
        with self._translating_errors():
            async with self._client.stream(path, params=options) as chunks:
                yield chunks

    async def positions(self, namespace: str) -> dict[Key, Position]:
        """Returns each pending Workload's position in its queue, or none if the request fails."""
        path = path_of(POSITION, namespace)
        try:
            answer = await self._client.request(
                "GET", path, timeout=_POSITIONS_TIMEOUT, retry=False
            )
        except ApiError:
            return {}
        return {
            key_of(item): Position(item["clusterQueue"], item["position"], item["total"])
            for item in orjson.loads(answer)["items"]
        }

    async def _get_from_manager(
        self, job: Summary, subresource: str, attempt: int, **params: str
    ) -> Json:
        path = path_of(RUN, job.namespace, job.name, subresource)
        answer = await self._client.request(
            "GET", path, params=params | _attempt_of(job, attempt), retry=False
        )
        parsed: Json = orjson.loads(answer)
        return parsed

    async def _local_pods(self, job: Summary) -> list[Pod]:
        selector = job.job["spec"].get("selector") or {}
        labels = selector.get("matchLabels") or job.job_kind.pod_labels(job.job)
        if not labels:
            return []
        return await self._client.list(POD, job.namespace, labels=selector_text(labels))

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except ApiError as error:
            raise to_run_error(error, self._client.server) from None


def _parse_run(run: Json) -> Run:
    return Run(
        run["attempt"],
        run["worker"],
        run["pods"],
        run["omittedPods"],
        run["kept"],
        deleted=list(map(parse_deleted_pod, run.get("deletedPods", ()))),
        unreachable=run.get("unreachable", []),
        archive_problem=run.get("archiveProblem", ""),
    )


def _attempt_of(job: Summary, attempt: int) -> dict[str, str]:
    return {"kind": job.job_kind.kind.name, "attempt": str(attempt or "")}


def to_run_error(error: ApiError, server: str) -> RunError:
    if error.is_unserved:
        return RunError(
            "this cluster does not serve the workers' pods and logs",
            "Ask an administrator whether the manager is running, with kfleet.userAPI on.",
            Exit.UNREACHABLE,
        )
    if error.reason in (WORKER_UNAVAILABLE, ARCHIVE_UNAVAILABLE, STORE_UNAVAILABLE):
        return RunError(error.message, "Try again when it is back.", Exit.UNREACHABLE)
    if error.status == 503:
        cause = "the manager, which serves pods and logs, does not answer"
        return RunError(cause, "Try again in a moment.", Exit.UNREACHABLE)
    if error.status == 429:
        return RunError(error.message, "Close one, and try again.", Exit.UNREACHABLE)
    general = from_api_error(error, server)
    return RunError(str(general), exit_code=general.exit_code)
