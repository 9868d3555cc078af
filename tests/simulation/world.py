"""Plays one scenario: starts the clusters and processes, strikes, heals, and waits for the end."""

from collections import Counter, defaultdict
from functools import partial
from itertools import count
from math import inf

from dispatcher.api import keys
from dispatcher.api.kinds import BUDGET, JOB, LEASE, MULTIKUEUE_CLUSTER, WORKLOAD
from dispatcher.api.objects import annotations_of, controller_of
from dispatcher.api.placement import MAX_NOMINATED
from dispatcher.api.workloads import is_finished, is_placed
from dispatcher.multicluster.core.remote_objects import PROPAGATED_KINDS
from dispatcher.multicluster.recovery.pending_cleanup import PENDING_CLEANUP
from tests.simulation import arrays, busy, ending, manifests, policies, propagation, trace
from tests.simulation.array_invariants import ArrayReferee
from tests.simulation.budget_invariants import BudgetReferee
from tests.simulation.cluster.cluster import ModelCluster
from tests.simulation.faults import FAULTS
from tests.simulation.invariants import Referee, require
from tests.simulation.loop import EPOCH, Loop
from tests.simulation.placing_rules import Rules
from tests.simulation.policy_invariants import PolicyReferee
from tests.simulation.processes.agent import Agent
from tests.simulation.processes.manager import Manager
from tests.simulation.processes.stock_kueue import StockKueue
from tests.simulation.propagation_invariants import TravelReferee
from tests.simulation.quota_invariant import QuotaReferee
from tests.simulation.restore_invariants import RestoreReferee
from tests.simulation.room_invariants import RoomReferee
from tests.simulation.shares import install_shares

_LOOK_EVERY = 3.0
_PATIENCE_PER_JOB = 600.0
_REQUESTS_PER_JOB = 400
"""Once the faults have stopped, more than this many is a loop."""


class World:
    def __init__(self, scenario, seed, *, tracing=False):
        self.scenario = scenario
        self.loop = loop = Loop(seed, tracing=tracing)
        cluster = partial(ModelCluster, loop=loop, script=self._script, lag=scenario.controller_lag)
        self.manager = cluster("manager")
        self.workers = {
            plan.name: cluster(plan.name, clock_offset=plan.clock_offset, stock=plan.stock)
            for plan in scenario.workers
        }
        self.clusters = [self.manager, *self.workers.values()]
        self.quotas = {"manager": scenario.manager_quota}
        self.quotas |= {plan.name: plan.quota for plan in scenario.workers}
        self.plans = {plan.name: plan for plan in scenario.jobs}
        self._placements = sum(plan.completions if plan.array else 1 for plan in scenario.jobs)
        self.processes = defaultdict(list)
        self.started = set()
        """The role and name of each controller that a process has started."""
        self.saboteurs = []
        """Each is offered every request, and says whether it has taken it over."""
        self.cut_off = Counter()
        self.cut_at = defaultdict(list)
        self.mended_at = defaultdict(float)
        self.troubled_until = defaultdict(lambda: -inf)
        """By cluster: when its process was last down, or slowed by a fault."""
        self._replicas = count(1)
        self._waiting = defaultdict(list)
        self._unhealed = self._faults_in_force = 0
        self._disturbed_at = -inf
        self._last_fault = self._last_write = 0.0
        self._requests = 0
        self._pods_started = Counter()
        if tracing:
            for each in self.clusters:
                trace.follow(each, (JOB, WORKLOAD, LEASE, PENDING_CLEANUP, *PROPAGATED_KINDS))
        self.referee = Referee(self)
        self.restore_referee = scenario.detects_restores and RestoreReferee(self)
        QuotaReferee(self)
        self.travel_referee = scenario.propagation and TravelReferee(self)
        self.array_referee = scenario.has_arrays and ArrayReferee(self)
        self.room_referee = scenario.busy and not scenario.has_arrays and RoomReferee(self)

    def play(self):
        scenario, loop = self.scenario, self.loop
        for cluster in self.clusters:
            workers = list(self.workers)[:MAX_NOMINATED] if cluster is self.manager else None
            other = scenario.placing and cluster.name in scenario.placing.other_flavor
            flavor = "other" if other else manifests.FLAVOR
            quota = self.quotas[cluster.name]
            manifests.install_queue(cluster, quota, scenario.node_labels, workers, flavor)
        if scenario.placing:
            Rules(self, scenario.placing)
        if scenario.propagation:
            propagation.install(self, scenario.propagation)
            install_shares(self, scenario.propagation)
        if scenario.busy:
            busy.install(self, scenario.busy)
        if scenario.policies:
            PolicyReferee(self, scenario.policies)
        for name in self.workers if scenario.all_controllers else ():
            if self.manager.get(MULTIKUEUE_CLUSTER, "", name) is None:
                self.manager.create(MULTIKUEUE_CLUSTER, {"metadata": {"name": name}})
        self.budget_referee = scenario.budget and BudgetReferee(self, scenario.budget)
        for cluster in self.clusters:
            self.start_process(cluster).lead()
        self._arm(0)
        for plan in scenario.jobs:
            self.heal_after(0.6 + plan.submit_at, self.submit, plan)
        while True:
            loop.run_for(_LOOK_EVERY)
            ending.check_reasons(self)
            if self.room_referee:
                self.room_referee.look()
            if self._unhealed or loop.now < self._last_write + _LOOK_EVERY / 2:
                continue
            unfinished = ending.find_unfinished(self)
            if unfinished is None:
                return
            patience = _PATIENCE_PER_JOB * self._placements
            require(loop.now < self._last_fault + patience, *unfinished)

    def stop(self):
        """Stops the controllers, which removes their series from the shared metrics registry."""
        for processes in self.processes.values():
            for process in processes:
                process.runtime.stop()

    @property
    def disturbed_until(self):
        """When the last fault struck or healed. Infinite while one is in force."""
        if self._faults_in_force:
            return inf
        return max([self._disturbed_at, *self.troubled_until.values()])

    # What faults are made of.

    def submit(self, plan):
        if self.manager.get(JOB, manifests.NAMESPACE, plan.name) is None:
            placing = self.scenario.placing
            job = manifests.queued_job(plan, placing.job if placing else ())
            if self.scenario.propagation:
                propagation.equip(job, self.scenario.propagation)
            policies.equip(job, self.scenario.policies)
            if plan.array:
                arrays.equip(job, plan.array)
            self.manager.create(JOB, busy.equip(job, plan) if self.scenario.busy else job)
        else:
            self._waiting["job gone"].append(partial(self.heal_after, 0.0, self.submit, plan))

    def start_process(self, cluster):
        role = Manager if cluster is self.manager else StockKueue if cluster.stock else Agent
        name = f"{role.__name__.lower()}#{next(self._replicas)}"
        if role is not Manager:
            name += f" of {cluster.name}"
        process = role(self, name, cluster)
        # Leader election lets the newest win: any other is on its way out, or is removed here.
        for other in self.processes[cluster.name]:
            self.heal_after(5.0, self.kill, other)
        self.processes[cluster.name].append(process)
        process.start()
        return process

    def kill(self, process):
        running = self.processes[process.home.server.name]
        if process in running:
            running.remove(process)
            process.kill()

    def cut(self, worker):
        self.cut_off[worker] += 1
        if self.cut_off[worker] == 1:
            self.cut_at[worker].append(self.loop.now)
            self._tell_managers(worker)

    def mend(self, worker):
        self.cut_off -= Counter([worker])
        if worker not in self.cut_off:
            self.mended_at[worker] = self.loop.now
            self.loop.say("HEALED", f"the link to {worker}")
            self._tell_managers(worker)
            self.moment("healed")

    def trouble(self, cluster, seconds):
        until = self.troubled_until
        until[cluster.name] = max(until[cluster.name], self.loop.now + seconds)

    def heal_after(self, seconds, heal, *arguments):
        self._unhealed += 1
        self._faults_in_force += heal not in (self.submit, self._strike)
        self.loop.after(seconds, self._heal, heal, arguments)

    def hold(self, act, moment, at_most):
        held = [act]

        def let_go():
            if held:
                self.loop.say("FAULT", "a held request lands")
                held.pop()()

        self._waiting[moment].append(partial(self.heal_after, 0.0, let_go))
        self.heal_after(at_most, let_go)

    def cluster(self, where, job):
        """`where` is "manager", a worker's name, or relative to the job: "winner" or "other"."""
        if where not in ("winner", "other"):
            return self.workers.get(where, self.manager)
        names = list(self.workers)
        winner = names.index(self.referee.last_winner.get(job.name, names[0]))
        return self.workers[names[(winner + (where == "other")) % len(names)]]

    def workloads_of(self, job):
        workloads = self.manager.all(WORKLOAD)
        return [own for own in workloads if (controller_of(own) or {}).get("name") == job.name]

    def workload_of(self, job):
        """The job's latest Workload. Of an array's, any that is live, and mostly a placed one."""
        workloads = self.workloads_of(job)
        if job.array and (live := [own for own in workloads if not is_finished(own)]):
            return self.loop.random.choice([*live, *filter(is_placed, 2 * live)])
        return workloads[-1] if workloads else None

    def remote(self, kind, cluster, job):
        found = [
            obj
            for obj in cluster.all(kind)
            if annotations_of(obj).get(keys.WORKLOAD_NAME, "").startswith(f"job-{job.name}-")
        ]
        return (self.loop.random.choice(found[-2:]) if job.array else found[-1]) if found else None

    def wall_clock(self, cluster):
        return EPOCH + cluster.clock_offset + self.loop.now

    # What the rest of the simulation reports.

    def moment(self, name):
        if name in self._waiting:
            for react in self._waiting.pop(name):
                react()

    def count_request(self, request):
        if request.kind in (LEASE, BUDGET):
            return
        if request.is_write:
            self._last_write = self.loop.now
            self.moment("write")
        # Two leaders whose caches differ may undo each other's writes, until one of them ends.
        # The agents answer each write of two such managers.
        homes = request.connection.process.home.server.name, self.manager.name
        self._requests += all(len(self.processes[home]) <= 1 for home in homes)
        if self._requests > _REQUESTS_PER_JOB * self._placements * max(1, len(self.workers) // 25):
            require(False, "no write loop", f"{self._requests} requests since the last fault")

    def _arm(self, number, seen=0):
        if number == len(self.scenario.faults):
            return
        fault = self.scenario.faults[number]
        if fault.moment == "at once" or seen == fault.nth:
            self.heal_after(fault.delay, self._strike, number)
        else:
            self._waiting[fault.moment].append(partial(self._arm, number, seen + 1))

    def _strike(self, number):
        fault = self.scenario.faults[number]
        job = self.scenario.jobs[fault.job]
        self.loop.say("FAULT", f"{fault.name} {fault.options}, aimed at job {job.name}")
        self._arm(number + 1)
        FAULTS[fault.name](self, job, **fault.options)

    def _heal(self, heal, arguments):
        self._unhealed -= 1
        self._faults_in_force -= heal not in (self.submit, self._strike)
        if heal != self.submit:
            self._disturbed_at = self.loop.now
        self._last_fault, self._requests = self.loop.now, 0
        for cluster in self.clusters:
            cluster.writer = "user"
        heal(*arguments)

    def _tell_managers(self, worker):
        for manager in self.processes["manager"]:
            manager.workers.link_changed(worker)

    def _script(self, pod):
        plan = self.plans[pod.job["metadata"]["name"].partition("-")[0]]
        self._pods_started[plan.name] += 1
        fails = self._pods_started[plan.name] <= plan.failing_pods
        # Only a job's first pods need to be long, and a fence's Leases make time dear.
        is_long = self.loop.now < 90 or self.scenario.busy
        seconds = plan.seconds if is_long else min(plan.seconds, 5.0)
        if plan.array and pod.index >= (plan.array.slow_from or inf):
            seconds += 6.0
        return seconds * (1 + self.loop.random.random() / 4), "Failed" if fails else "Succeeded"
