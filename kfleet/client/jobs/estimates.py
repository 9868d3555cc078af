"""Asks the manager's aggregated API when waiting jobs will start. No failure is an error."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import orjson

from dispatcher.api.objects import Json, Key, key_of
from dispatcher.api.reports.estimates import ESTIMATE, NO_ESTIMATES, StartEstimate, parse_estimate
from dispatcher.api.types import Job
from dispatcher.kube.client import ApiError, Client, path_of
from kfleet.client.jobs.summary import Summary

_TIMEOUT = 8.0


@dataclass(frozen=True, slots=True)
class Estimates:
    """The estimates of the first jobs in line, by their Workloads."""

    by_workload: Mapping[Key, StartEstimate] = field(default_factory=dict)
    problem: str = ""
    """Why there are none, as a phrase."""

    def add_to(self, jobs: Iterable[Summary]) -> list[Summary]:
        return [
            replace(job, estimate=self.by_workload.get(key_of(job.workload)))
            if job.workload and job.state.waits
            else job
            for job in jobs
        ]


async def list_estimates(client: Client, namespace: str) -> Estimates:
    try:
        answer = await _request(client, "GET", path_of(ESTIMATE, namespace))
    except ApiError as error:
        return Estimates(problem=_why_unavailable(error))
    return Estimates({key_of(item): parse_estimate(item) for item in answer["items"]})


async def get_estimate(client: Client, workload: Key) -> StartEstimate:
    """Returns one Workload's estimate, with what each worker lacks for it."""
    try:
        return parse_estimate(await _request(client, "GET", path_of(ESTIMATE, *workload)))
    except ApiError as error:
        if error.is_absent and not error.is_unserved:
            return StartEstimate(message="the job is not in its queue's line")
        return StartEstimate(message=_why_unavailable(error))


async def estimate_trial(client: Client, job: Job) -> StartEstimate:
    """Estimates a Job that was only created in a dry run."""
    path = path_of(ESTIMATE, key_of(job)[0])
    try:
        return parse_estimate(await _request(client, "POST", path, orjson.dumps(job)))
    except ApiError as error:
        return StartEstimate(message=_why_unavailable(error))


async def _request(client: Client, method: str, path: str, body: bytes | None = None) -> Json:
    answer = await client.request(method, path, body=body, timeout=_TIMEOUT, retry=False)
    parsed: Json = orjson.loads(answer)
    return parsed


def _why_unavailable(error: ApiError) -> str:
    if error.is_unserved:
        return "this cluster does not serve kfleet's aggregated API"
    if error.status == 403:
        return "you may not read estimates, or the manager is older than release 0.2.0"
    if error.status in (404, 405):
        return "the manager is older than release 0.2.0"
    if error.reason == NO_ESTIMATES or error.status in (400, 429):
        return error.message
    return "the manager does not answer"
