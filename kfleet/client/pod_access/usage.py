"""Reads the CPU and memory that a job's pods use now, from their cluster's metrics-server."""

from dataclasses import dataclass

import orjson

from dispatcher.api.formats.quantity import parse_amount
from dispatcher.api.objects import Json
from dispatcher.api.reports.pod_access import POD_METRICS, summarize_usage
from dispatcher.api.reports.runs import RUN
from dispatcher.kube.client import path_of
from dispatcher.kube.errors import ApiError
from kfleet.client.errors import KfleetError
from kfleet.client.jobs.runs import Runs, to_run_error
from kfleet.client.jobs.summary import Summary
from kfleet.client.session import Session


@dataclass(frozen=True, slots=True)
class Usage:
    """What one pod, or one of its containers, uses."""

    pod: str
    index: int | None
    worker: str
    container: str
    millicores: int
    memory: int
    """In bytes."""

    def to_json(self) -> Json:
        fields = {"pod": self.pod, "index": self.index, "worker": self.worker}
        container = {"container": self.container} if self.container else {}
        return {**fields, **container, "cpuMillicores": self.millicores, "memoryBytes": self.memory}


async def read_usage(
    session: Session, job: Summary, *, index: int | None = None, by_container: bool = False
) -> list[Usage]:
    run = await Runs(session.client).get(job, index=index)
    indexes = {pod["name"]: pod["index"] for pod in run.pods}
    rows = []
    for pod in await _metrics(session, job):
        if pod["name"] in indexes:
            containers = pod["containers"]
            groups = [[one] for one in containers] if by_container else [containers]
            rows += [
                Usage(
                    pod["name"],
                    indexes[pod["name"]],
                    pod.get("worker", ""),
                    group[0]["name"] if by_container else "",
                    _total(group, "cpu"),
                    _total(group, "memory"),
                )
                for group in groups
            ]
    return sorted(rows, key=lambda row: (row.index or 0, row.pod, row.container))


def _total(containers: list[Json], resource: str) -> int:
    return sum(parse_amount(resource, one["usage"].get(resource, 0)) for one in containers)


async def _metrics(session: Session, job: Summary) -> list[Json]:
    client = session.client
    try:
        if not job.is_dispatched:
            return list(map(summarize_usage, await client.list(POD_METRICS, job.namespace)))
        path, kind = path_of(RUN, job.namespace, job.name, "metrics"), job.job_kind.kind.name
        answer = await client.request("GET", path, params={"kind": kind}, retry=False)
    except ApiError as error:
        if not job.is_dispatched and error.status in (404, 503):
            raise KfleetError("no metrics-server answers on this cluster") from None
        raise to_run_error(error, client.server) from None
    return list(orjson.loads(answer)["pods"])
