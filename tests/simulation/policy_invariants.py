"""What must hold on workers that cannot run a job as it is."""

from dispatcher.api import keys
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import annotations_of, name_of, uid_of
from tests.simulation.cluster.effects import DROPS_FIELD, SCALES_UP
from tests.simulation.invariants import require


class PolicyReferee:
    """Puts the policies in force, and checks what must hold in spite of them."""

    def __init__(self, world, policies):
        self._world, self._policies = world, policies
        for policy in policies:
            worker = world.workers[policy.worker]
            worker.effects.in_force = policy.effect
            world.heal_after(policy.seconds, self._lift, worker)
        for worker in world.workers.values():
            worker.kubelet.on_start.append(lambda pod, on=worker: self._pod_started(on, pod))
            worker.watchers[WORKLOAD].append(lambda *both, on=worker: self._changed(on, *both))

    def _lift(self, worker):
        self._world.loop.say("HEALED", f"{worker.name} no longer {worker.effects.in_force}")
        worker.effects.in_force = ""
        worker.job_controller.sync_all()

    def _pod_started(self, worker, pod):
        spec = pod.job["spec"]["template"]["spec"]
        if any(policy.effect == DROPS_FIELD for policy in self._policies):
            require("hostUsers" in spec, "no field is dropped", pod.name, "lacks hostUsers")
        copy = worker.get(WORKLOAD, pod.job["metadata"]["namespace"], _copy_name(pod.job))
        run = self._world.referee.run_of_pod(worker, pod)
        if copy and not run.tampered and uid_of(copy) == run.remote_uid:
            charged = copy["spec"]["podSets"][0]["template"]["spec"]["containers"][0]["resources"]
            asked = spec["containers"][0]["resources"]
            require(charged == asked, "charged for what runs", pod.name, asked, "on", charged)

    def _changed(self, worker, old, new):
        if not (old and new) or keys.REJECTED in annotations_of(old):
            return
        # A request that is held back lands on whatever has started meanwhile.
        delayed = any(fault.name == "bad_requests" for fault in self._world.scenario.faults)
        if keys.REJECTED in annotations_of(new) and not delayed:
            started = [pod for pod in worker.kubelet.live() if _copy_name(pod.job) == name_of(new)]
            require(not started, "no started pod is given up", name_of(new), "has pods")
            awaited = worker.effects.in_force == SCALES_UP and "Unschedulable" in str(
                new["metadata"]
            )
            require(not awaited, "a scale-up is awaited", name_of(new), "leaves", worker.name)


def _copy_name(job):
    return annotations_of(job)[keys.PREBUILT_WORKLOAD]
