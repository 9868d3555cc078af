"""`list_tasks`, against the manager's own way of choosing pods."""

import orjson

from dispatcher.api.reports.runs import MAX_PODS, most_telling
from dispatcher.kube.errors import ApiError
from kfleet.client.jobs.summary import summarize
from kfleet.client.session import Session
from kfleet.client.tasks import list_tasks
from manager.apiserver.runs import _Choice
from tests.unit.client.jobs.test_progress import array
from tests.unit.client.objects import placed, pod, terminated


class Manager:
    server = "https://manager"

    def __init__(self, pods):
        self.pods = pods

    async def request(self, method, path, *, params=None, **_):
        if "/runs/" not in path:
            raise ApiError(404, "NotFound", "this fleet has no history", details={})
        choice = _Choice.of({name: value for name, value in params.items() if value})
        chosen = list(filter(choice.matches, self.pods))
        shown = most_telling(chosen, MAX_PODS)
        run = {"attempt": 1, "worker": "gpu", "kept": False}
        return orjson.dumps(run | {"pods": shown, "omittedPods": len(chosen) - len(shown)})


async def test_every_failed_task_has_its_exit_code_however_many_there_are():
    count = 2 * MAX_PODS + 10
    pods = [
        pod(f"p{index}", terminated(index % 200 + 1), index=index, phase="Failed")
        for index in range(count)
    ]
    job = summarize(array(count, failed=count, failedIndexes=f"0-{count - 1}"), placed())
    tasks = await list_tasks(Session(Manager(pods), "team"), job)
    assert [task.exit_code for task in tasks] == [index % 200 + 1 for index in range(count)]
    assert (tasks[0].id, tasks[0].worker) == (1, "gpu")


async def test_a_task_that_ended_a_job_with_no_limit_for_each_index_is_failed():
    job = summarize(array(3, ended="Failed", failed=1, completedIndexes="0"), placed())
    pods = [pod("p", terminated(137, "OOMKilled"), index=1, phase="Failed")]
    tasks = await list_tasks(Session(Manager(pods), "team"), job)
    assert [(task.state, task.exit_code, task.reason) for task in tasks] == [
        *(("Succeeded", 0, ""), ("Failed", 137, "OOMKilled"), ("Cancelled", None, ""))
    ]
