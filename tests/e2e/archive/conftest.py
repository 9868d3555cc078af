"""A team's member, who has the shipped role in one namespace of the manager and nothing else."""

from contextlib import suppress
from dataclasses import replace

import pytest

from dispatcher.api.reports.archive import UPLOAD
from dispatcher.kube.client import ApiError, path_of
from dispatcher.server.rbac.shipped_roles import BATCH_USER
from kfleet.client.session import Session
from manager.archive.store import OUTPUTS
from tests.e2e.deploy.test_batch_roles import acting_as
from tests.e2e.support import eventually
from tests.e2e.users.conftest import Command
from tests.unit.manager.archive.support import make_store


async def archive_answers(client, namespace):
    async def answer():
        with suppress(ApiError):
            return await client.request("GET", path_of(UPLOAD, namespace, "limits"), retry=False)

    await eventually(answer, timeout=40, what="the archive to answer")


async def offer_as_outputs(folder, job, upload_id):
    """Makes an upload a job's outputs, in the archive's `folder`, as if a pod had written it."""
    store = make_store(folder)
    ref = await store.find_upload(job.namespace, upload_id)
    await store.job(job).keep_tree(OUTPUTS, replace(ref, task=""))


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The working directory."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


@pytest.fixture
async def session(fleet, namespace):
    async with acting_as(BATCH_USER, fleet.manager, namespace) as client:
        await archive_answers(client, namespace)
        yield Session(client, namespace)


@pytest.fixture
def member(fleet, session, capsys):
    return Command(capsys, fleet.manager.folder / session.namespace, session.namespace)
