"""Steps and readings that the tests of spread arrays share."""

from collections import Counter

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition
from dispatcher.api.kinds import JOB
from dispatcher.api.objects import name_of, status_of, uid_of
from tests.e2e.support import eventually

SANDBOX = {"on-prem": 8, "cloud": 4, "gpu": 4}


class Sweep:
    """A spread array, and the pods that the kubelets have run for it."""

    def __init__(self, jobs, job):
        self.jobs, self.name, self._uid = jobs, name_of(job), uid_of(job)

    @classmethod
    async def submit(cls, jobs, tasks, *where, name="sweep", annotations=(), **options):
        annotations = {keys.SPREAD: "true", keys.MIN_PARALLELISM: "1", **dict(annotations)}
        options = {"completionMode": "Indexed", "annotations": annotations, **options}
        return cls(jobs, await jobs.submit(name, *where, pods=tasks, **options))

    def runs(self, outcome=None):
        runs = (run for run in self.jobs.runs() if run.labels.get(keys.ARRAY_UID) == self._uid)
        return [run for run in runs if outcome in (None, run.outcome)]

    def indexes(self, outcome=None):
        return sorted(run.index for run in self.runs(outcome))

    def workers(self):
        return Counter(run.cluster for run in self.runs("running"))

    async def running(self, count):
        return await eventually(
            lambda: self.runs("running"),
            lambda found: len(found) == count,
            what=f"{count} running tasks",
        )

    async def shows(self, **fields):
        def holds(job):
            return all(status_of(job).get(name, 0) == value for name, value in fields.items())

        return await self.jobs.wait(self.name, holds)

    async def finish_all(self, timeout=60):
        """Lets each task succeed as soon as it runs, and returns the Job once it has ended."""

        async def ended():
            for run in self.runs("running"):
                run.finish(0)
            job = await self.jobs.get(self.name)
            return job if ending_of(job) else None

        return await eventually(ended, timeout=timeout, what="the array to end")

    async def edit(self, annotations=(), **spec):
        patch = {"metadata": {"annotations": dict(annotations)}, "spec": spec}
        await self.jobs.cluster.client.patch(JOB, self.jobs.namespace, self.name, patch)

    def most_at_once(self):
        changes = sorted(pair for run in self.runs() for pair in ((run.start, 1), (run.end, -1)))
        running = most = 0
        for _, change in changes:
            running += change
            most = max(most, running)
        return most


def ending_of(job):
    """The type and reason of the Job's final condition, or None."""
    found = find_condition(job, "Complete") or find_condition(job, "Failed")
    return found and (found["type"], found["reason"])
