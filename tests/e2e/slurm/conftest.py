"""A batch user at a terminal, on a fleet whose kubelets really run the pods' commands."""

from pathlib import Path

import pytest
import yaml

from dispatcher.api import keys
from dispatcher.api.kinds import JOB, PERSISTENT_VOLUME_CLAIM
from dispatcher.api.objects import name_of, uid_of
from dispatcher.server.rbac.shipped_roles import (
    BATCH_USER_FEATURES,
    BATCH_VIEWER_FEATURES,
    rules_of,
)
from kfleet.client.batch.records import records_of
from kfleet.client.jobs.logs.reader import LogOptions, LogReader
from kfleet.client.jobs.lookup import find_job
from kfleet.client.session import Session
from kfleet.sandbox.manifests import build
from kfleet.sandbox.waiting import eventually
from tests.e2e.support import run_kfleet
from tests.e2e.users.conftest import user_api_is_served

PROFILE = Path(__file__).parents[3] / "deploy/examples/templates/profile.yaml"


class User:
    def __init__(self, fleet, namespace, folder):
        self.fleet = fleet
        self.folder = folder
        self.session = Session(fleet.manager.client, namespace)
        self.env = {"KUBECONFIG": str(folder / "kubeconfig"), "SBATCH_IMAGE": "ubuntu"}

    async def log_in(self, account, rules):
        manager = self.fleet.manager
        kubeconfig = manager.build_kubeconfig(token=await manager.create_token(account, rules))
        kubeconfig["contexts"][0]["context"]["namespace"] = self.session.namespace
        (self.folder / "kubeconfig").write_text(yaml.safe_dump(kubeconfig))

    async def attempt(self, *arguments, stdin=""):
        return await run_kfleet(*arguments, env=self.env, stdin=stdin)

    async def run(self, *arguments, stdin=""):
        result = await self.attempt(*arguments, stdin=stdin)
        assert result.returncode == 0, result.stderr
        return result.stdout

    async def sbatch(self, body, *options):
        return (
            await self.run("sbatch", "--parsable", *options, stdin=f"#!/bin/sh\n{body}\n")
        ).strip()

    async def summary(self, job):
        return await find_job(self.session, job)

    async def records(self, job):
        return records_of(await self.summary(job), 0.0)

    async def until(self, job, *states):
        """Waits for these states of the job, or of its tasks in turn."""

        async def read():
            return [task.state for each in await self.records(job) for task in each.each_task()]

        await eventually(read, list(states).__eq__, timeout=45, what=f"job {job} to be {states}")

    async def output(self, job):
        """The lines of all its pods, through the manager."""
        chunks = []
        choice = LogOptions(all_pods=True)
        await LogReader(self.session, await self.summary(job), choice, chunks.append).read()
        return b"".join(chunks).decode().splitlines()

    async def runs(self, job):
        """Every pod that it has had on any worker."""
        found = await self.summary(job)
        return [
            run
            for run in self.fleet.history.runs(self.session.namespace)
            if run.job == found.name or run.labels.get(keys.ARRAY_UID) == uid_of(found.job)
        ]

    async def job_names(self):
        return list(map(name_of, await self.session.client.list(JOB, self.session.namespace)))


@pytest.fixture
async def user(fleet, namespace, tmp_path):
    made = User(fleet, namespace, tmp_path)
    await made.log_in("batch-user", rules_of(BATCH_USER_FEATURES, BATCH_VIEWER_FEATURES))
    for worker in fleet.workers.values():
        worker.kubelet.command_folder = tmp_path / worker.name
    yield made
    for worker in fleet.workers.values():
        worker.kubelet.command_folder = None


@pytest.fixture
async def logs_are_kept(fleet):
    await fleet.manager.process.restart({"kfleet": {"keepFinishedFor": "24h"}})
    await fleet.wait_until_active(*fleet.workers)
    await user_api_is_served(fleet.manager)


@pytest.fixture
async def profile(fleet, namespace):
    await fleet.manager.apply_file(PROFILE, namespace)
    spec = {"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Gi"}}}
    for worker in fleet.workers.values():
        claim = build(PERSISTENT_VOLUME_CLAIM, "team-data", namespace, spec=spec)
        await worker.client.create(PERSISTENT_VOLUME_CLAIM, claim)
    return "python"
