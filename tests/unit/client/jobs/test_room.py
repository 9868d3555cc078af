"""What `why`, `list` and `squeue` say of room on workers, preemption, charges and starts."""

import json
from dataclasses import replace
from types import SimpleNamespace

import pytest

from dispatcher.api.placement import Placement, Winner
from dispatcher.api.reasons import Code, join_reasons
from dispatcher.api.reports.estimates import NO_ESTIMATES, StartEstimate, parse_estimate
from dispatcher.api.reports.history import History
from dispatcher.kube.errors import ApiError, from_answer
from dispatcher.scheduler import model
from dispatcher.scheduler.cycle.reasons import preemption_message
from dispatcher.scheduler.quota.tree import QuotaNode
from kfleet.client.batch.records import records_of
from kfleet.client.jobs.estimates import estimate_trial, get_estimate, list_estimates
from kfleet.client.jobs.summary import summarize
from kfleet.client.jobs.why.explain import Evidence, explain
from kfleet.client.jobs.why.room import NO_ROOM_EVICTION
from kfleet.slurm.fields import cpus_of
from tests.unit.client.objects import NOW, RESERVED, job, placed, racing, waiting, workload

COLLECTING = join_reasons([Code.COLLECTING(worker="gpu"), Code.NO_ROOM()], "; ")
TOO_COSTLY = Code.CHARGE_EXCEEDS_QUOTA(needed="8", resource="cpu", queue="q", capacity="2")
PARKED = workload(
    placement=Placement(parked=True, rejections={"gpu": TOO_COSTLY}),
    history=History({"gpu": TOO_COSTLY}),
)


def why(summary, **evidence):
    return "\n".join(explain(Evidence(summary, **evidence), NOW).lines())


@pytest.mark.parametrize(
    ("its_workload", "headline", "advice", "column", "slurm"),
    [
        (
            waiting(Code.CLEARING(worker="gpu")),
            "Worker gpu is being cleared for it",
            "preempted jobs on worker gpu",
            "Evictions(gpu)",
            "Resources",
        ),
        (waiting(COLLECTING), "next on worker gpu", "is kept for it", "Room(gpu)", "Resources"),
        (waiting(Code.NO_ROOM()), "for room on a worker.", "ask for less", "Room", "Resources"),
        (waiting(Code.ROOM_HELD(worker="gpu")), "behind another", "--time", "JobAhead", "Priority"),
        (racing(gpu=Code.HELD_FOR_ANOTHER()), "needs a worker", "--time", "JobAhead", "Priority"),
        (PARKED, "exceeds its queue's quota", "less cpu", "LargerQuota", "PartitionConfig"),
    ],
)
def test_each_reason_has_a_headline_advice_and_a_word(
    its_workload, headline, advice, column, slurm
):
    summary = summarize(job(), its_workload)
    answer = explain(Evidence(summary), NOW)
    assert headline in answer.headline
    assert advice in "\n".join(answer.advice)
    assert summary.to_json()["waitsFor"] == column
    assert records_of(summary, NOW)[0].reason == slurm


def test_the_live_reason_replaces_the_stored_one_after_a_trip_through_the_api():
    sent = StartEstimate(NOW + 7200, "gpu", reason=COLLECTING, workers={"gpu": "needs 2 more cpu"})
    estimate = parse_estimate(json.loads(json.dumps(sent.to_json("team", "train"))))
    stale = waiting("insufficient unused quota for cpu in flavor small, 1 more needed")
    text = why(replace(summarize(job(), stale), estimate=estimate))
    assert "It is next on worker gpu." in text
    assert "It should start in 2h (2030-03-17T19:46:40Z) on worker gpu, if" in text
    assert "  gpu: needs 2 more cpu" in text
    assert "insufficient" not in text


def test_a_victim_is_told_whom_it_made_way_for():
    preemptor = model.Workload(model.Key("team", "job-big-1a2b3"), "uid", "q", ())
    reason, queue = model.PreemptionReason.RECLAMATION, QuotaNode("vision")
    message = preemption_message(preemptor, reason, queue, QuotaNode("speech"), "gpu")
    evicted = ("Evicted", True, "Preempted", message)
    earlier = [("gpu", "Preempted", f"evicted on the manager: {message}")]
    for its_workload in (workload(evicted), placed(evicted), placed(attempt=2, earlier=earlier)):
        summary = summarize(job(), its_workload)
        named = why(summary, preemptors={("team", "job-big-1a2b3"): "big"})
        assert "to make way on worker gpu for job big in ClusterQueue vision, because" in named
        assert "for Workload team/job-big-1a2b3 in" in why(summary)
        assert "UID" not in named


def test_giving_quota_back_is_not_called_a_preemption():
    assert model.PreemptionReason.NO_ROOM == NO_ROOM_EVICTION
    text = why(
        summarize(job(), workload(("Evicted", True, NO_ROOM_EVICTION, "No worker has room")))
    )
    assert "gave its quota back before it started: No worker has room." in text
    assert "no preemption, and does not count as an attempt" in text


def test_the_width_and_the_charge_are_those_that_the_worker_admitted():
    winner = Winner("gpu", "remote", NOW, counts={"main": 4})
    placement = Placement(winner=winner, requests={"main": {"cpu": 3000}})
    summary = summarize(job(suspend=False, pods=16), workload(RESERVED, placement=placement))
    [record] = records_of(summary, NOW)
    assert (summary.width, summary.pod_count, cpus_of(record)) == (4, 16, 3 * record.nodes)
    assert "admitted 4 pods at a time" in why(summary)
    assert "each pod of pod set main is charged 3 cpu" in why(summary)


@pytest.mark.parametrize(
    ("error", "phrase"),
    [
        (from_answer(404, b"404 page not found", ""), "does not serve kfleet's aggregated API"),
        (from_answer(404, b"404: Not Found", ""), "the manager is older than release 0.2.0"),
        (ApiError(403, "Forbidden", "no"), "you may not read estimates, or the manager is older"),
        (ApiError(501, NO_ESTIMATES, "Kueue admits the jobs"), "Kueue admits the jobs"),
        (ApiError(0, "Timeout", "late"), "the manager does not answer"),
    ],
)
async def test_without_estimates_the_commands_say_why_and_keep_the_stored_reason(error, phrase):
    async def request(*_, **__):
        raise error

    client = SimpleNamespace(request=request)
    estimate = await get_estimate(client, ("team", "train"))
    text = why(replace(summarize(job(), waiting(Code.NO_ROOM())), estimate=estimate))
    assert "for room on a worker" in text
    assert f"Its start cannot be estimated: {estimate.message}." in text
    assert phrase in estimate.message
    assert phrase in (await list_estimates(client, "team")).problem
    assert phrase in (await estimate_trial(client, job())).message
