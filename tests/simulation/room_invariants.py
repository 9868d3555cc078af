"""What admission promises on a busy fleet, judged by the pods that really run.

The manager's view is fresh unless a fault is in force or has just healed, and nothing is judged
while it is not. Where a wait may be right, as behind a job that may be ahead, it is allowed.
"""

import re
from dataclasses import dataclass, field
from functools import partial
from math import inf

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition
from dispatcher.api.kinds import CLUSTER_QUEUE, WORKLOAD
from dispatcher.api.objects import labels_of, name_of, status_of, uid_of
from dispatcher.api.workloads import EVICTED, has_quota, is_evicted
from tests.simulation.invariants import require
from tests.simulation.room_truth import Fleet

NO_VICTIM_IN_VAIN, NO_IDLE_ROOM = "no victim in vain", "no idle room"
NO_STARVATION, TRUE_CHARGE = "no starvation", "the charge is what runs"

_RECOVERS_IN = 20.0
"""A failed write may wait 15 s for its next try."""
_NOTICES_IN = 5.0
"""How long a change may take to reach the manager's decisions, through a queue's status."""
_PATIENCE = 11.0
"""How long a wrong state may last: enough to decline a job, stall it, and start another."""
_WORTH_MOVING = 50.0
"""A hold may move to a worker on which its job would start this much sooner."""
_PREEMPTOR = re.compile(r"accommodate Workload \S+/(\S+) .*?(?:preemptor worker: (\S+))?$")


@dataclass
class _Preemption:
    before: Fleet
    worker: str
    is_steady: bool
    """Whether nothing else was starting or ending, so that `before` is what the manager saw."""
    victims: list = field(default_factory=list)


class RoomReferee:
    def __init__(self, world):
        self._world, self._plan = world, world.scenario.busy
        self._started_at = {}
        self._submitted_at = {}
        self._in_line_since = {}
        self._reserved_at = {}
        self._fleet_when_reserved = {}
        self._preemptions = {}
        """By the preemptor's UID, until it starts."""
        self._collecting = {}
        """By the UID of the head of the line: the workers on which no later job has delayed it."""
        self._wrong_since = {}
        self._pods_changed_at = self._tenants_changed_at = -inf
        world.manager.watchers[WORKLOAD].append(self._workload_changed)
        for worker in world.workers.values():
            worker.watchers[WORKLOAD].append(self._remote_changed)
            worker.kubelet.on_start.append(partial(self._pod_started, worker))
            worker.kubelet.on_change.append(self._pod_changed)

    def look(self):
        """Checks the states that are wrong only if they last."""
        now, wrong = self._world.loop.now, []
        if self._is_fresh_since(now):
            fleet = Fleet(self._world, self._started_at)
            for uid, preemption in list(self._preemptions.items()):
                if now > preemption.before.now + _PATIENCE:
                    self._plan_failed(fleet, uid)
            found = *_wrong_waits(fleet), *self._wrong_charges(fleet)
            wrong = [tuple(map(str, words)) for words in found]
        self._wrong_since = {words: self._wrong_since.get(words, now) for words in wrong}
        for words, since in self._wrong_since.items():
            require(now < since + _PATIENCE, *words, f"since {since:.0f}")

    def _is_fresh_since(self, moment):
        return self._world.disturbed_until + _RECOVERS_IN < moment

    def _workload_changed(self, old, new):
        now = self._world.loop.now
        if old is None:
            self._in_line_since[uid_of(new)] = self._submitted_at[uid_of(new)] = now
        elif new and has_quota(new) != has_quota(old):
            (self._reserved_at if has_quota(new) else self._in_line_since)[uid_of(new)] = now
            self._fleet_when_reserved[uid_of(new)] = Fleet(self._world, self._started_at)
        elif new and is_evicted(new) and not is_evicted(old):
            found = _PREEMPTOR.search(find_condition(new, EVICTED)["message"])
            if found and self._is_fresh_since(now):
                self._preempted(new, *found.groups())

    def _remote_changed(self, old, new):
        if keys.ORIGIN not in labels_of(new or old):
            self._tenants_changed_at = self._world.loop.now

    def _pod_changed(self, _):
        self._pods_changed_at = self._world.loop.now

    def _pod_started(self, worker, pod):
        world, run = self._world, self._world.referee.run_of_pod(worker, pod)
        self._pods_changed_at = world.loop.now
        if run in self._started_at:
            return
        fleet = Fleet(world, self._started_at, without=pod)
        self._started_at[run] = world.loop.now
        job = fleet.jobs.get(pod.labels[keys.WORKLOAD_UID])
        if job is None:
            return
        preemption = self._preemptions.pop(job.uid, None)
        decided_at = preemption.before.now if preemption else self._reserved_at[job.uid]
        self._collecting.pop(job.uid, None)
        if not self._is_fresh_since(decided_at):
            self._collecting.clear()
            return
        spec = pod.job["spec"]
        pods = min(spec["parallelism"], spec["completions"] - pod.job["status"].get("succeeded", 0))
        if preemption:
            _check_none_spared(preemption, job.uid, pods)
        self._check_order(fleet, job, decided_at)
        self._check_hold(fleet, job, worker.name, pods, None if preemption else decided_at)

    # No victim in vain.

    def _preempted(self, victim, preemptor_name, worker):
        fleet = Fleet(self._world, self._started_at)
        preemptor, victim = fleet.named(preemptor_name), fleet.jobs.get(uid_of(victim))
        if not (preemptor and victim) or (self._plan.hidden and not worker):
            return
        require(worker, NO_VICTIM_IN_VAIN, victim, "is preempted for", preemptor, "with no plan")
        known = self._preemptions.get(preemptor.uid)
        # To defend its room against a job that has not started is part of the same plan.
        if known and known.before.now < fleet.now - 1 and victim.cpus:
            self._plan_failed(fleet, preemptor.uid)
        if preemptor.uid not in self._preemptions:
            is_steady = not self._preemptions and self._is_steady(fleet)
            known = self._preemptions[preemptor.uid] = _Preemption(fleet, worker, is_steady)
        known.victims.append(victim.uid)

    def _is_steady(self, fleet):
        changed_at = max(self._pods_changed_at + 2, self._tenants_changed_at + _NOTICES_IN)
        return changed_at < fleet.now and not any(has_quota(job.workload) for job in fleet.waiting)

    def _plan_failed(self, fleet, uid):
        """The freed room goes to the preemptor, or to a new job, or to a higher one of its team."""
        preemption, job = self._preemptions.pop(uid), fleet.jobs.get(uid)
        at = preemption.before.now
        if job not in fleet.waiting or not self._is_fresh_since(at):
            return
        behind = {other.uid for other in fleet.waiting if other not in fleet.rivals_of(job)}
        newcomers = {other for other, moment in self._submitted_at.items() if moment > at - 1}
        is_overtaken = newcomers - behind or any(
            other.team == job.team
            and other.priority > job.priority
            and self._reserved_at.get(other.uid, -inf) > at
            for other in preemption.before.jobs.values()
        )
        is_surprised = self._tenants_changed_at > at - _NOTICES_IN or (
            job.plan.sandboxed and preemption.worker == self._plan.overhead_on
        )
        victims = ", ".join(str(preemption.before.jobs.get(uid)) for uid in preemption.victims)
        detail = job, "has not started, for which", victims, f"stopped at {at:.0f}"
        require(is_overtaken or is_surprised, NO_VICTIM_IN_VAIN, *detail)

    # No starvation.

    def _has_waited(self, job, decided_at):
        return self._in_line_since[job.uid] < decided_at - 2

    def _check_order(self, fleet, job, decided_at):
        """Under StrictFIFO, no job starts before one that was ahead of it in its queue."""
        for other in fleet.waiting if self._plan.strict_fifo else ():
            is_ahead = other.team == job.team and fleet.is_ahead(other, job)
            if is_ahead and self._has_waited(other, decided_at):
                races = has_quota(other.workload) and (
                    self._reserved_at[other.uid] > fleet.now - _NOTICES_IN
                    or self._plan.hidden
                    or self._plan.tenants
                    or other.plan.sandboxed
                )
                require(races, NO_STARVATION, job, "passes", other, "under StrictFIFO")

    def _check_hold(self, fleet, job, worker, pods, decided_at):
        """While a job is the head of the line, some worker starts nothing that delays it."""
        head = next((other for other in fleet.waiting if fleet.is_head(other.uid)), None)
        is_known = not (self._plan.hidden or self._plan.overhead_on) and (
            self._tenants_changed_at < fleet.now - _PATIENCE
        )
        # Quota is never held, so a job that may lack it has no claim to room.
        if not (head and decided_at and is_known and fleet.quota >= sum(fleet.capacity.values())):
            self._collecting.clear()
            return
        possible = fleet.large_enough_for(head)
        # A pod may have ended since the manager decided, which changes the line and the starts.
        then = self._fleet_when_reserved[job.uid]
        known = [fleet, then] if then.now > fleet.now - _NOTICES_IN else [fleet]
        was_head = all(state.is_head(head.uid) for state in known)
        if head is job or not (was_head and possible and self._has_waited(head, decided_at)):
            self._collecting.clear()
            return
        if has_quota(head.workload) and self._reserved_at[head.uid] > fleet.now - _NOTICES_IN:
            return
        if head.uid in self._preemptions:
            return  # It waits for its victims' room, and `_plan_failed` judges whether it gets it.
        starts = {name: fleet.start_of(head, name) for name in possible}
        since, clear = self._collecting.get(head.uid, (fleet.now, possible))
        if max(self._tenants_changed_at, self._world.disturbed_until) > since:
            clear = possible
        latest = max((starts[name][0] for name in clear), default=inf)
        clear = clear | {name for name in possible if starts[name][0] + _WORTH_MOVING < latest}
        if all(_delays(state, job, pods, head, worker) for state in known):
            clear -= {worker}
        self._collecting = {head.uid: (since, clear)}
        require(clear, NO_STARVATION, job, "takes the last room that", head, "could collect")

    # The charge is what runs.

    def _wrong_charges(self, fleet):
        """A team's reported usage is that of its pods, and of its jobs that race."""
        racing = [job for job in fleet.waiting if has_quota(job.workload)]
        for queue in self._world.manager.all(CLUSTER_QUEUE):
            team, runs = name_of(queue), fleet.used[name_of(queue)]
            flavors = status_of(queue).get("flavorsReservation", ())
            charged = sum(int(flavor["resources"][0]["total"]) for flavor in flavors)
            if charged < runs or (charged > runs and all(job.team != team for job in racing)):
                yield TRUE_CHARGE, team, "is charged", charged, "CPUs, and runs", runs
        if fleet.free_quota < 0:
            yield TRUE_CHARGE, "the teams run", fleet.used.total(), "CPUs in", fleet.quota


def _delays(fleet, job, pods, head, worker):
    at, spare = fleet.start_of(head, worker)
    return pods > spare and not fleet.now + job.time_left - _NOTICES_IN <= at < inf


def _check_none_spared(preemption, uid, pods):
    fleet, preemptor = preemption.before, preemption.before.jobs[uid]
    victims = [job for job in fleet.running if job.uid in preemption.victims]
    # Room that is held for a rival, or that the manager cannot see, looks free here.
    if not preemption.is_steady or fleet.rivals_of(preemptor) or preemptor.plan.sandboxed:
        return
    for spared in victims:
        gone = [job for job in victims if job is not spared]
        room = max(
            free + sum(job.cpus for job in gone if job.worker == name)
            for name, free in fleet.free.items()
            if name != fleet.plan.hidden
        )
        quota = fleet.free_quota + sum(job.cpus for job in gone)
        own = fleet.used[preemptor.team] - sum(j.cpus for j in gone if j.team == preemptor.team)
        # A job may reclaim only as long as it does not borrow itself.
        may_borrow = all(job.team == preemptor.team for job in gone)
        fits = min(room, quota) >= pods
        fits &= may_borrow or own + pods <= fleet.plan.teams[preemptor.team]
        require(not fits, NO_VICTIM_IN_VAIN, preemptor, "would have fitted beside", spared)


def _wrong_waits(fleet):
    """Yields each job that waits although it has a claim to some room."""
    for job in fleet.waiting:
        rivals = fleet.rivals_of(job)
        # Under StrictFIFO, the head of another queue may also keep the quota that it waits for.
        keeps_quota = len(fleet.waiting) > 1 and not fleet.is_within_nominal(job)
        blocked = any(other.team == job.team for other in rivals) or (
            keeps_quota and any(other.team != job.team for other in fleet.waiting)
        )
        if job.is_backing_off or (fleet.plan.strict_fifo and blocked):
            continue
        rooms = fleet.with_room_for(job) if fleet.need(job) <= fleet.free_quota else set()
        holders = {
            name: [rival for rival in rivals if rival.least_pods <= fleet.capacity[name]]
            for name in rooms
        }
        # A fleet this small holds room on one worker at most.
        if len(rooms) > 1 or not all(holders.values()):
            yield NO_IDLE_ROOM, job, "waits, with quota and with room on", *sorted(rooms)
        elif rooms and _can_backfill(fleet, job, *holders.popitem()):
            yield NO_STARVATION, job, "is not backfilled on", *rooms
        elif fleet.plan.preempts and not rivals and (worker := _can_preempt_on(fleet, job)):
            yield NO_STARVATION, job, "does not take what it has a right to on", worker


def _can_backfill(fleet, job, worker, holders):
    ends_at = fleet.now + job.time_left + _NOTICES_IN
    return all(ends_at < fleet.start_of(holder, worker)[0] < inf for holder in holders)


def _can_preempt_on(fleet, job):
    """Names a worker on which the job's policies surely allow enough victims."""
    for name in sorted(fleet.free.keys() - {fleet.plan.hidden}):
        there = [other for other in fleet.running if other.worker == name]
        freed = sum(o.cpus for o in there if o.team == job.team and o.priority < job.priority)
        for team, nominal in fleet.plan.teams.items():
            sizes = [other.cpus for other in there if other.team == team != job.team]
            priorities = {other.priority for other in fleet.running if other.team == team}
            # A team is a victim only while it borrows, and is taken below its nominal quota only
            # if none of its jobs should have gone first.
            below = min(sizes, default=1) - 1 if len(priorities) == 1 else 0
            if fleet.used[team] - sum(sizes) + below >= nominal:
                freed += sum(sizes)
        fits = fleet.need(job) <= min(fleet.free[name], fleet.free_quota) + freed
        if freed and fits and fleet.is_within_nominal(job):
            return name
    return ""
