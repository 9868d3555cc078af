"""The background process of `kfleet sandbox up`. It runs the fake kubelets and the links.

Its standard output carries one answer to the command that started it: `ready`, or what went wrong.
"""

import os
import sys
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import yaml

from dispatcher.api.keys import REQUIRED_TOPOLOGY, SYSTEM_NAMESPACE
from dispatcher.api.kinds import CONFIG_MAP
from dispatcher.api.objects import Json
from dispatcher.tasks import forever
from kfleet.client.batch.manifest import LAUNCHER
from kfleet.client.batch.submit import GUESSED_IMAGE
from kfleet.sandbox.cluster import real_scheduler
from kfleet.sandbox.daemon.background import (
    COMMANDS,
    KUBECONFIG,
    READY,
    SAMPLE_JOB,
    SAMPLE_RACK_JOB,
    WITH_TOPOLOGY,
)
from kfleet.sandbox.fleet import SINGLE_REPLICA, VIRTUAL_NODES, Fleet
from kfleet.sandbox.manifests import (
    GPU,
    RACK,
    Resources,
    build,
    build_job,
    build_racks,
    resource_groups,
)
from kfleet.sandbox.queues import DEFAULT_QUEUE, Queues, add_node_group
from kfleet.sandbox.servers.credentials import merge_kubeconfigs
from kfleet.sandbox.waiting import run_until_interrupted

_NAMESPACE = "default"
_RACKS = "racks"
_RACKED_WORKER = "gpu"
_QUOTAS: dict[str, Resources] = {
    "on-prem": {"cpu": 8, "memory": "32Gi"},
    "cloud": {"cpu": 4, "memory": "16Gi"},
    "gpu": {"cpu": 4, "memory": "64Gi", GPU: 4},
}


async def supervise(folder: Path, programs: Path, extras: list[str]) -> None:
    configuration = SINGLE_REPLICA | VIRTUAL_NODES
    async with Fleet(folder, programs, configuration) as fleet, AsyncExitStack() as stack:
        await fleet.start()
        # As for any team's namespace, this lets its marked Secrets be propagated.
        await fleet.manager.create_namespace(_NAMESPACE)
        await Queues(fleet, _NAMESPACE).dispatching(_QUOTAS)
        # As the chart does. No image is pulled here, so any will do.
        launcher = build(CONFIG_MAP, LAUNCHER, SYSTEM_NAMESPACE, data={"image": GUESSED_IMAGE})
        await fleet.manager.client.apply(CONFIG_MAP, launcher)
        (folder / SAMPLE_JOB).write_text(yaml.safe_dump(_sample_job(), sort_keys=False))
        if COMMANDS in extras:
            (folder / COMMANDS).mkdir()
            for cluster in fleet.members:
                cluster.kubelet.command_folder = folder / COMMANDS / cluster.name
        if WITH_TOPOLOGY in extras:
            await stack.enter_async_context(real_scheduler(fleet.workers[_RACKED_WORKER]))
            await _add_racks(fleet)
            (folder / SAMPLE_RACK_JOB).write_text(yaml.safe_dump(_rack_job(), sort_keys=False))
        kubeconfig = merge_kubeconfigs([cluster.build_kubeconfig() for cluster in fleet.members])
        (folder / KUBECONFIG).touch(0o600)
        (folder / KUBECONFIG).write_text(yaml.safe_dump(kubeconfig))
        # If the command has been killed, this fails, and takes the fleet down.
        _answer(READY)
        await forever()


async def _add_racks(fleet: Fleet) -> None:
    queues = Queues(fleet, _NAMESPACE)
    nodes = build_racks(_RACKS, blocks=2, resources={"cpu": 8, "memory": "64Gi", GPU: 4})
    await add_node_group(queues, fleet.workers[_RACKED_WORKER], _RACKS, nodes)
    quota: Resources = {"cpu": 64, "memory": "512Gi", GPU: 32}
    worker_spec = {"resourceGroups": resource_groups(quota, _RACKS)}
    await queues.dispatching({_RACKED_WORKER: quota}, name=_RACKS, worker_spec=worker_spec)


def _sample_job() -> Json:
    """A sample Job for which only on-prem has the quota."""
    return _as_sample(
        build_job(_NAMESPACE, "", DEFAULT_QUEUE, pods=3, requests={"cpu": 2, "memory": "1Gi"})
    )


def _rack_job() -> Json:
    job = _as_sample(
        build_job(_NAMESPACE, "", _RACKS, pods=4, requests={GPU: 2}, completionMode="Indexed")
    )
    job["spec"]["template"]["metadata"] = {"annotations": {REQUIRED_TOPOLOGY: RACK}}
    return job


def _as_sample(job: Json) -> Json:
    metadata = job["metadata"]
    del metadata["name"], metadata["annotations"], job["spec"]["template"]["metadata"]
    metadata["generateName"] = "sample-"
    job["spec"]["template"]["spec"]["containers"][0]["command"] = ["sleep", "30"]
    return job


def _answer(text: str) -> None:
    print(text, flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())


if __name__ == "__main__":
    try:
        with suppress(KeyboardInterrupt):
            run_until_interrupted(supervise(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
    except Exception as error:
        _answer(str(error) or repr(error))
        raise
