from kfleet.cli.jobs.results import report_results
from kfleet.cli.text import note
from kfleet.client.jobs import waiting
from kfleet.client.jobs.summary import summarize
from kfleet.client.session import Session
from tests.unit.client.objects import job, placed


async def test_waiting_until_a_job_runs_says_so_once(monkeypatch, capsys):
    async def refresh(session, _):
        return summarize(job("a", suspend=False, ready=1), placed())

    monkeypatch.setattr(waiting, "refresh", refresh)
    queued = summarize(job("a"), None)
    assert await report_results(Session(None, "team", notify=note), [queued], running=True) == 0
    assert capsys.readouterr().err == "a: Running on gpu\n"
