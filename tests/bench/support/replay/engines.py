"""Builds the engines of a manager and its workers, from this checkout or from the last release."""

import io
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from types import ModuleType

from dispatcher.scheduler import engine, model
from tests.bench.support.replay.trace import QUOTAS
from tests.nodes.harness.sources import RELEASE_COMMIT
from tests.reference import REPOSITORY

FLAVOR, FLEET, LOCAL_QUEUE, GPU = "default-flavor", "fleet", "main", "nvidia.com/gpu"
_GPUS_PER_POD = 8


@dataclass(frozen=True)
class Version:
    """One version's scheduler. The queues are those that `team add` and `cluster add` make."""

    engine: type
    model: ModuleType

    def manager(self, **forecast):
        made = self._engine(**forecast)
        for team, quota in QUOTAS.items():
            reclaim = self.model.Preemption(reclaim="Any")
            made.set_cluster_queue(
                self._queue(team, quota, cohort=FLEET, preemption=reclaim, dispatches=True)
            )
            made.set_local_queue(self.model.LocalQueue(self.model.Key(team, LOCAL_QUEUE), team))
        return made

    def worker(self, quota):
        made = self._engine()
        made.set_cluster_queue(self._queue(FLEET, quota))
        for team in QUOTAS:
            made.set_local_queue(self.model.LocalQueue(self.model.Key(team, LOCAL_QUEUE), FLEET))
        return made

    def groups(self, quota):
        quotas = {name: self.model.Quota(amount) for name, amount in amounts_of(quota).items()}
        return (self.model.ResourceGroup(tuple(quotas), {FLAVOR: quotas}),)

    def workload(self, job, queued_at, **fields):
        pods = max(1, job.size.gpus // _GPUS_PER_POD)
        requests = {name: total // pods for name, total in amounts_of(job.size).items() if total}
        key = self.model.Key(job.team, str(job.number))
        pod_sets = (self.model.PodSet("main", pods, requests),)
        return self.model.Workload(
            key, key.name, LOCAL_QUEUE, pod_sets, queued_at=queued_at, sequence=job.number, **fields
        )

    def _engine(self, **forecast):
        made = self.engine(self.model.Settings(), **forecast)
        made.set_flavor(self.model.Flavor(FLAVOR))
        return made

    def _queue(self, name, quota, **fields):
        return self.model.ClusterQueue(name, self.groups(quota), namespace_selector={}, **fields)


CURRENT = Version(engine.Engine, model)


def amounts_of(size):
    return {"cpu": size.cpus * 1000, GPU: size.gpus}


@cache
def released():
    """Imports the release's own scheduler. Returns None if the clone lacks that commit."""
    command = ["git", "archive", RELEASE_COMMIT, "dispatcher"]
    archive = subprocess.run(command, cwd=REPOSITORY, capture_output=True, check=False)
    if archive.returncode:
        return None
    ours = _take_modules()
    with (
        tempfile.TemporaryDirectory() as tree,
        tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar,
    ):
        tar.extractall(tree, filter="data")
        sys.path.insert(0, tree)
        try:
            theirs = import_module("dispatcher.admission.engine")
            return Version(theirs.Engine, import_module("dispatcher.admission.model"))
        finally:
            sys.path.remove(tree)
            _take_modules()
            sys.modules.update(ours)


def _take_modules():
    """Both versions call their package `dispatcher`, so only one can be in `sys.modules`."""
    names = [name for name in sys.modules if name.partition(".")[0] == "dispatcher"]
    return {name: sys.modules.pop(name) for name in names}
