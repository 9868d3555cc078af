from types import SimpleNamespace

from kfleet.jobs import waiting
from kfleet.jobs.summary import State


async def test_waiting_until_a_job_runs_says_so_once(monkeypatch, capsys):
    async def refresh(session, job):
        return SimpleNamespace(name="a", state=State.RUNNING, worker="cloud")

    monkeypatch.setattr(waiting, "refresh", refresh)
    queued = SimpleNamespace(name="a", state=State.QUEUED, worker="")
    assert await waiting.wait_for_all(None, [queued], running=True) == 0
    assert capsys.readouterr().err == "a: Running on cloud\n"
