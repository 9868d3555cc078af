"""The users: they submit Jobs, delete a few, and note each result before clearing the Job away."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field

from dispatcher.api import keys
from dispatcher.api.kinds import JOB
from dispatcher.api.objects import status_of
from dispatcher.integrations.batch_job import BatchJob
from dispatcher.kube.errors import ApiError
from kfleet.sandbox.manifests import build_job
from kfleet.sandbox.waiting import eventually

_IN_FLIGHT = 90
_KEEP_RESULT_SECONDS = 10
_PATIENCE = 180
_SHARE_OF_ARRAYS = 0.06
ARRAY_PARALLELISM = 4


@dataclass
class Submission:
    name: str
    policy: str
    """Empty for the default, which is to wait."""
    pods: int
    fails: bool
    seconds: float
    delete_after: float | None
    spread: bool = False
    """Whether it is an array of `pods` tasks, of which `ARRAY_PARALLELISM` run at once."""
    uid: str = ""
    results: list[dict] = field(default_factory=list)
    """Every different status that the manager showed from the Job's end on."""
    result_at: float | None = None
    deleted_at: float | None = None
    vanished: bool = False


def plan(random, count):
    submissions = [
        Submission(
            name=f"job-{number}",
            policy=random.choice(["", "", "", "", "fence", "requeue"]),
            pods=3 if random.random() < 0.1 else 1,
            fails=random.random() < 0.05,
            # The long ones are still running when a long outage has used up the timeout.
            seconds=35 if random.random() < 0.04 else round(random.uniform(0, 3), 1),
            delete_after=random.uniform(0, 5) if random.random() < 0.05 else None,
        )
        for number in range(count)
    ]
    for submission in random.sample(submissions, round(count * _SHARE_OF_ARRAYS)):
        submission.spread = True
        submission.pods = 3 if submission.seconds > 10 else random.randint(6, 24)
    return submissions


class Users:
    def __init__(self, client, namespace, submissions):
        self.client = client
        self.namespace = namespace
        self.submissions = {each.name: each for each in submissions}
        self.submitted = 0
        self._ended = {name: asyncio.Event() for name in self.submissions}
        self._room = asyncio.Semaphore(_IN_FLIGHT)

    def observe(self, old, new):
        job = (new or old).load()
        submission = self.submissions[job["metadata"]["name"]]
        submission.uid = job["metadata"]["uid"]
        if new is None:
            submission.vanished = submission.deleted_at is None
            self._ended[submission.name].set()
        elif submission.results or BatchJob().outcome(job):
            submission.result_at = submission.result_at or time.monotonic()
            if status_of(job) not in submission.results:
                submission.results.append(status_of(job))
            self._ended[submission.name].set()

    async def follow(self, submission):
        async with self._room:
            await eventually(lambda: self._create(submission), timeout=_PATIENCE)
            self.submitted += 1
            with suppress(TimeoutError):
                await asyncio.wait_for(self._ended[submission.name].wait(), submission.delete_after)
        if submission.results:
            await asyncio.sleep(_KEEP_RESULT_SECONDS)
        submission.deleted_at = time.monotonic()
        await eventually(
            lambda: self.client.delete(JOB, self.namespace, submission.name),
            lambda _: True,
            timeout=_PATIENCE,
        )

    async def _create(self, submission):
        indexed = {"completionMode": "Indexed"} if submission.pods > 1 else {}
        job = build_job(
            self.namespace,
            submission.name,
            "user-queue",
            pods=submission.pods,
            seconds=submission.seconds,
            stop_seconds=0.5,
            exit_code=int(submission.fails),
            annotations={keys.ON_WORKER_LOSS: submission.policy} if submission.policy else {},
            **indexed,
        )
        if submission.spread:
            job["metadata"]["annotations"][keys.SPREAD] = "true"
            job["spec"]["parallelism"] = ARRAY_PARALLELISM
        job["spec"]["template"]["spec"]["terminationGracePeriodSeconds"] = 2
        try:
            return await self.client.create(JOB, job)
        except ApiError as error:
            if error.reason == "AlreadyExists":
                return job
            # The webhook is away with its manager, so the user tries again a little later.
            await asyncio.sleep(1)
            raise
