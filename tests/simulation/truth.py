"""What really happened, as only the simulation can know it."""

from dataclasses import dataclass, field

from tests.simulation.scenario import JobPlan


@dataclass(eq=False)
class JobTruth:
    """One submission of a Job to the manager."""

    plan: JobPlan
    runs: list["Run"] = field(default_factory=list)
    result: str | None = None
    abandoned: bool = False
    """Its user deleted it."""

    def __str__(self):
        return f"job {self.plan.name}"


@dataclass(eq=False)
class Run:
    """One attempt that the manager has durably given to one worker."""

    job: JobTruth
    worker: str
    attempt: int
    remote_uid: str
    pods: list = field(default_factory=list)
    phase: str = "Placed"
    """As in the record, or "Over" once the record has let go of it."""
    written_off: bool = False
    """It was let go unconfirmed in one of the stated ways, so it may still be running."""
    unconfirmed: bool = False
    tampered: bool = False
    """Someone on the worker deleted its objects."""
    resumed: bool = True
    result: str | None = None
    succeeded: int = 0
    indexes: frozenset[int] = frozenset()
    """These three are what the worker's Job reported, before any deletion."""

    @property
    def live_pods(self):
        return [pod for pod in self.pods if pod.phase == "Running"]

    @property
    def ended_cleanly(self):
        return not (self.unconfirmed or self.tampered)

    def __str__(self):
        return f"attempt {self.attempt} of {self.job} on {self.worker}"
