"""The background process of `kfleet sandbox up`. It plays the kubelets and the links.

Its standard output carries one answer to the command that started it: `ready`, or what went wrong.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

import yaml

from dispatcher.api.objects import Json
from dispatcher.kube.tasks import forever
from kfleet.sandbox.background import KUBECONFIG, READY, SAMPLE_JOB
from kfleet.sandbox.credentials import merge_kubeconfigs
from kfleet.sandbox.fleet import Fleet
from kfleet.sandbox.manifests import GPU, Resources, build_job
from kfleet.sandbox.queues import DEFAULT_QUEUE, Queues
from kfleet.sandbox.waiting import run_until_interrupted

_NAMESPACE = "default"
_QUOTAS: dict[str, Resources] = {
    "on-prem": {"cpu": 8, "memory": "32Gi"},
    "cloud": {"cpu": 4, "memory": "16Gi"},
    "gpu": {"cpu": 4, "memory": "64Gi", GPU: 4},
}


async def supervise(folder: Path, programs: Path) -> None:
    async with Fleet(folder, programs) as fleet:
        await fleet.start()
        await Queues(fleet, _NAMESPACE).dispatching(_QUOTAS)
        (folder / SAMPLE_JOB).write_text(yaml.safe_dump(_sample_job(), sort_keys=False))
        kubeconfig = merge_kubeconfigs([cluster.build_kubeconfig() for cluster in fleet.members])
        (folder / KUBECONFIG).touch(0o600)
        (folder / KUBECONFIG).write_text(yaml.safe_dump(kubeconfig))
        # If the command has been killed, this fails, and takes the fleet down.
        _answer(READY)
        await forever()


def _sample_job() -> Json:
    """Of the three workers, only on-prem has the quota for it."""
    job = build_job(_NAMESPACE, "", DEFAULT_QUEUE, pods=3, requests={"cpu": 2, "memory": "1Gi"})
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
            run_until_interrupted(supervise(*map(Path, sys.argv[1:])))
    except Exception as error:
        _answer(str(error) or repr(error))
        raise
