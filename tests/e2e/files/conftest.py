"""A team member with a project folder, on a fleet whose kubelets really run the pods' commands."""

import pytest

from dispatcher.api.config.settings import Archive
from dispatcher.api.kinds import POD
from dispatcher.server.rbac.shipped_roles import (
    BATCH_USER_FEATURES,
    BATCH_VIEWER_FEATURES,
    rules_of,
)
from kfleet.sandbox.waiting import eventually
from manager.archive.store import OUTPUTS, Folder, Store
from tests.e2e.users.conftest import Command, user_api_is_served
from tests.unit.manager.archive.support import read


class Member:
    def __init__(self, fleet, namespace, command, folder):
        self.fleet, self.namespace, self.kfleet = fleet, namespace, command
        self.folder = folder
        """Pods run on this machine, so a test can signal to one through a file in here."""
        self.project = folder / "project"
        self.project.mkdir()

    async def submit(self, name, script, *flags, expect=0):
        command = "--image", "busybox", *flags, "--", "sh", "-c", script
        return await self.kfleet("submit", "--name", name, *command, expect=expect)

    def until(self, signal):
        """A line of a script that waits for `allow(signal)`."""
        return f"until [ -e {self.folder}/{signal} ]; do sleep 0.05; done"

    def allow(self, signal):
        (self.folder / signal).touch()

    async def stored(self, job, role=OUTPUTS):
        """The content of each file, by task, read from the archive's folder."""
        store = Store(Folder(self.fleet.manager.folder / "archive"), Archive())
        found = await store.find_jobs(self.namespace, job)
        refs = await store.job(found[0]).trees(role) if found else []
        return {ref.task: await read(store, ref.tree, self.namespace) for ref in refs}

    async def why(self, job, shows):
        return await eventually(
            lambda: self.kfleet.output("why", job), lambda text: shows in text, what=shows
        )

    async def pods(self, worker):
        return await self.fleet.workers[worker].client.list(POD, self.namespace)

    async def moved(self, direction):
        return await self.fleet.archive.metric("kfleet_transfer_bytes_total", direction=direction)


@pytest.fixture
async def member(fleet, namespace, tmp_path, capsys):
    manager = fleet.manager
    token = await manager.create_token(
        "batch-user", rules_of(BATCH_USER_FEATURES, BATCH_VIEWER_FEATURES)
    )
    kubeconfig = manager.write_kubeconfig(tmp_path / "kubeconfig", token)
    for worker in fleet.workers.values():
        worker.kubelet.command_folder = tmp_path / worker.name
    await user_api_is_served(manager)
    yield Member(fleet, namespace, Command(capsys, kubeconfig, namespace), tmp_path)
    for worker in fleet.workers.values():
        worker.kubelet.command_folder = None
