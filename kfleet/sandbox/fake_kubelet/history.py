"""Records every pod that the fake kubelets ran, so that tests need not trust kfleet's reports."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import combinations
from typing import Literal, TypeAlias

Outcome: TypeAlias = Literal["running", "succeeded", "failed", "stopped"]


@dataclass(eq=False, slots=True)
class PodRun:
    """One pod's run, timed by `time.monotonic()`. A pod deleted before its end is `stopped`."""

    cluster: str
    namespace: str
    pod: str
    uid: str
    job: str
    job_uid: str
    index: int | None
    labels: Mapping[str, str] = field(repr=False)
    annotations: Mapping[str, str] = field(repr=False)
    finish: Callable[[int], None] = field(repr=False)
    """Has the pod exit now, with this code."""
    start: float
    end: float = math.inf
    outcome: Outcome = "running"
    exit_code: int | None = None
    say: Callable[[str], None] = field(default=print, repr=False)
    """Has the pod's first container print this."""


class History:
    def __init__(self) -> None:
        self._by_job: dict[tuple[str, str], list[PodRun]] = defaultdict(list)

    def add(self, run: PodRun) -> None:
        self._by_job[run.namespace, run.job].append(run)

    def runs(self, namespace: str = "", job: str = "", *, cluster: str = "") -> list[PodRun]:
        """The matching runs in the order in which they started. An empty argument matches all."""
        if namespace and job:
            candidates = self._by_job.get((namespace, job), [])
        else:
            candidates = [run for runs in self._by_job.values() for run in runs]
        found = [
            run
            for run in candidates
            if namespace in ("", run.namespace)
            and job in ("", run.job)
            and cluster in ("", run.cluster)
        ]
        return sorted(found, key=lambda run: run.start)

    def running(self, namespace: str = "", job: str = "", *, cluster: str = "") -> list[PodRun]:
        runs = self.runs(namespace, job, cluster=cluster)
        return [run for run in runs if run.outcome == "running"]

    def clusters(self, namespace: str, job: str) -> list[str]:
        """Where the Job has had pods, in order: one entry for each Job object."""
        return list({run.job_uid: run.cluster for run in self.runs(namespace, job)}.values())

    def ran_once(self, namespace: str, job: str, pods: int = 1) -> bool:
        """Whether one Job object ran exactly `pods` pods, each to success, and no index twice."""
        runs = self.runs(namespace, job)
        indexes = Counter(run.index for run in runs if run.index is not None)
        return (
            len(runs) == pods
            and len(self.clusters(namespace, job)) == 1
            and all(run.outcome == "succeeded" for run in runs)
            and all(count == 1 for count in indexes.values())
        )

    def overlaps(self, namespace: str = "", job: str = "") -> list[tuple[PodRun, PodRun]]:
        """Pairs of pods that lived at the same time for two Job objects of the same name."""
        return [
            (first, second)
            for (its_namespace, its_job), runs in self._by_job.items()
            if its_job and namespace in ("", its_namespace) and job in ("", its_job)
            for first, second in combinations(runs, 2)
            if first.job_uid != second.job_uid
            and first.start < second.end
            and second.start < first.end
        ]
