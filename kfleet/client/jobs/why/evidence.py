"""Reads what `kfleet why` needs from the cluster, leaving out what is forbidden or unavailable."""

import asyncio
import time
from dataclasses import replace

from dispatcher.api.conditions import find_condition
from dispatcher.api.kinds import LOCAL_QUEUE, WORKLOAD
from dispatcher.api.objects import Key, controller_of, key_of, name_of
from dispatcher.api.workloads import EVICTED
from kfleet.client.jobs.estimates import get_estimate
from kfleet.client.jobs.runs import RunError, Runs
from kfleet.client.jobs.summary import State, Summary
from kfleet.client.jobs.why.explain import MAX_NAMED_AHEAD, Evidence
from kfleet.client.jobs.why.files import read_file_warnings
from kfleet.client.jobs.why.room import preemptor_in
from kfleet.client.session import Session


async def gather_evidence(session: Session, job: Summary) -> Evidence:
    """Reads what explains the job's current state, and the exit codes of its ended attempts."""
    runs = Runs(session.client)
    ended = [entry.get("attempt", 0) for entry in job.history.attempts if "ended" in entry]
    codes = await asyncio.gather(*(_exit_code(runs, job, number) for number in ended))
    known = {number: code for number, code in zip(ended, codes, strict=True) if code}
    job = await _with_estimate(session, job)
    evidence = await _current_evidence(session, runs, job)
    evidence = replace(evidence, file_warnings=await read_file_warnings(session, job, time.time()))
    return replace(evidence, exit_codes=known, preemptors=await _preemptors(session, job))


async def _with_estimate(session: Session, job: Summary) -> Summary:
    if job.workload is None or not job.state.waits:
        return job
    return replace(job, estimate=await get_estimate(session.client, key_of(job.workload)))


async def _preemptors(session: Session, job: Summary) -> dict[Key, str]:
    """Names the jobs of the same namespace that have preempted this one, if they still exist."""
    evicted = find_condition(job.workload or {}, EVICTED) or {}
    messages = [entry.get("message") for entry in (evicted, *job.history.attempts)]
    names = {}
    for key in {preemptor_in(str(message)) for message in messages}:
        if key and key[0] == job.namespace:
            workload = await session.client.get(WORKLOAD, *key)
            if workload and (owner := controller_of(workload)):
                names[key] = owner["name"]
    return names


async def _exit_code(runs: Runs, job: Summary, attempt: int) -> int | None:
    try:
        return (await runs.get(job, attempt)).exit_code
    except RunError:
        return None


async def _current_evidence(session: Session, runs: Runs, job: Summary) -> Evidence:
    if job.state is State.QUEUED:
        return await _queue_evidence(session, runs, job)
    if job.state not in (State.STARTING, State.RUNNING, State.FAILED):
        return Evidence(job)
    evidence = Evidence(job)
    try:
        evidence = Evidence(job, await runs.get(job))
        if not job.all_pods_run:
            evidence = replace(evidence, events=await runs.events(job))
    except RunError as error:
        if evidence.run is None:
            return Evidence(job, pods_error=str(error))
    return evidence


async def _queue_evidence(session: Session, runs: Runs, job: Summary) -> Evidence:
    queues = list(map(name_of, await session.list_if_allowed(LOCAL_QUEUE, job.namespace) or ()))
    positions = await runs.positions(job.namespace)
    own = positions.get(key_of(job.workload)) if job.workload else None
    if own is None:
        return Evidence(job, queues=queues)
    ahead = [
        name
        for (_, name), position in sorted(positions.items(), key=lambda item: item[1].place)
        if position.cluster_queue == own.cluster_queue and position.place < own.place
    ]
    for place, name in enumerate(ahead[:MAX_NAMED_AHEAD]):
        workload = await session.client.get(WORKLOAD, job.namespace, name)
        if workload and (owner := controller_of(workload)):
            ahead[place] = owner["name"]
    return Evidence(replace(job, position=own), ahead=ahead, queues=queues)
