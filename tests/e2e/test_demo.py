import pytest

from kfleet.sandbox.demo.steps import Scenario
from tests.e2e.support import run_kfleet


async def test_every_step_of_the_demo_s_story_holds(fleet, queues, jobs):
    for _, step in Scenario(queues).steps():
        await step()

    first_runs = {run.job: (run.cluster, run.outcome) for run in reversed(jobs.runs())}
    priced = [first_runs.pop(name) for name in ("cheap-1", "cheap-2", "spills")]
    assert [cluster for cluster, _ in priced] == ["on-prem", "on-prem", "cloud"]
    [victim] = [cluster for cluster, outcome in priced if outcome == "stopped"]
    assert first_runs == {
        "urgent": (victim, "succeeded"),
        "first": ("on-prem", "succeeded"),
        "second": ("cloud", "stopped"),
        "third": ("gpu", "succeeded"),
    }


@pytest.mark.full
async def test_the_demo_command_passes_and_leaves_no_file(programs, tmp_path):
    result = await run_kfleet("demo", "--programs", programs, env={"TMPDIR": str(tmp_path)})

    assert result.returncode == 0, result.stdout + result.stderr
    assert "All 10 steps passed" in result.stdout
    assert not list(tmp_path.iterdir())
