"""Whatever is killed in the middle of a transfer, nothing is lost, and dispatch goes on."""

import asyncio
from contextlib import asynccontextmanager, nullcontext
from dataclasses import replace

import pytest

from dispatcher.api.keys import STANDBY_FOR, SYSTEM_NAMESPACE
from dispatcher.api.kinds import API_SERVICE, NAMESPACE, SECRET
from dispatcher.api.objects import annotations_of, uid_of
from dispatcher.api.reports.archive import ARCHIVE_SECRET
from dispatcher.api.trees import BLOCK_SIZE
from kfleet.client.errors import Exit
from kfleet.client.files.download import StoredJob, download
from kfleet.client.files.remote import Remote
from kfleet.client.files.upload import upload
from manager.apiserver.registration import NAME
from manager.archive.store import JobRef
from tests.e2e.archive.conftest import archive_answers, offer_as_outputs
from tests.e2e.support import eventually, run_kfleet
from tests.s3 import BUCKET, SECRET_KEY, s3_server
from tests.unit.client.files.conftest import contents_of, fill
from tests.unit.manager.archive.support import noise

pytestmark = pytest.mark.full

FILES = {"model": noise(16 * BLOCK_SIZE)} | {f"src/{n}": noise(999, n) for n in range(300)}


@asynccontextmanager
async def disrupted(session, disrupt):
    """Gives a session in which `disrupt` starts once the first batch of a transfer is through."""
    started, counted = [], []

    def progress(title, total):
        def advance(size):
            counted.append(size)
            if not started:
                assert size < total / 4
                started.append(asyncio.create_task(disrupt()))

        return nullcontext((lambda _: None) if title == "Reading" else advance)

    yield replace(session, progress=progress)
    await started[0]
    assert sum(counted) < 1.1 * sum(map(len, FILES.values())), "it started over"


@pytest.mark.parametrize("victim", ["archive", "manager"])
async def test_killing_a_process_in_mid_transfer_loses_nothing(
    fleet, namespace, session, project, tmp_path, victim
):
    process = fleet.archive if victim == "archive" else fleet.manager.process

    async def crash():
        await process.kill()
        await process.start()

    fill(project, FILES)
    async with disrupted(session, crash) as unlucky:
        uploaded = await upload(unlucky, project)
    await offer_as_outputs(
        fleet.manager.folder / "archive", JobRef(namespace, "a", "1"), uploaded.id
    )
    async with disrupted(session, crash) as unlucky:
        await download(unlucky, StoredJob(namespace, "a"), tmp_path / "out")
    assert contents_of(tmp_path / "out") == FILES


async def test_the_api_service_and_an_upload_last_through_a_change_of_leader(
    fleet, session, project
):
    def registered():
        return fleet.manager.client.get(API_SERVICE, "", NAME)

    fill(project, FILES)
    async with fleet.manager.replica() as standby:
        before = await eventually(registered, lambda found: STANDBY_FOR in annotations_of(found))
        async with disrupted(session, fleet.manager.process.stop) as unlucky:
            uploaded = await upload(unlucky, project)
        assert await standby.metric("kfleet_leader") == 1
        assert uid_of(await registered()) == uid_of(before)
        assert (await Remote(session).tree(uploaded.id)).files == len(FILES)
        await standby.stop()
        assert await registered() is None


async def test_a_standby_archive_takes_over_an_upload_to_an_object_store(
    fleet, namespace, session, project, tmp_path_factory
):
    def published():
        return fleet.manager.client.get(SECRET, SYSTEM_NAMESPACE, ARCHIVE_SECRET)

    timers = {"leaseDuration": "6s", "renewDeadline": "5s", "retryPeriod": "500ms"}
    changes = {
        "leaderElection": {"leaderElect": True, **timers},
        "kfleet": {"archive": {"store": f"s3://{BUCKET}/fleet"}},
    }
    fill(project, FILES)
    async with s3_server(tmp_path_factory.mktemp("s3")) as server:
        before, fleet.archive.variables = await published(), server.variables
        standby = await fleet.manager.new_archive("archive-2", changes)
        standby.variables = server.variables
        try:
            await fleet.archive.start(changes)
            await eventually(published, lambda now: now["data"] != before["data"])
            await standby.start()
            async with disrupted(session, fleet.archive.kill) as unlucky:
                uploaded = await upload(unlucky, project)
            assert await standby.metric("kfleet_archive_written_bytes_total")
            assert (await Remote(session).tree(uploaded.id)).files == len(FILES)
            assert SECRET_KEY not in standby.log() + fleet.archive.log()
            assert not (fleet.manager.folder / "archive/objects/namespaces" / namespace).exists()
        finally:
            await standby.close()
            await fleet.archive.kill()
            fleet.archive.variables = {}


async def test_without_the_archive_plain_jobs_run_and_namespaces_are_deleted(
    fleet, queues, jobs, namespace, session, member, monkeypatch
):
    manager = fleet.manager
    await queues.dispatching({"cloud": 1})
    await fleet.archive.kill()
    await jobs.submit("plain")
    await jobs.complete("plain")
    await eventually(lambda: manager.process.metric("kfleet_archive_up"), lambda up: up == 0)
    assert "ArchiveDown" in (await run_kfleet("doctor", "--kubeconfig", manager.kubeconfig)).stdout
    monkeypatch.setattr("kfleet.client.files.remote.PATIENCE", 0)
    said = await member.refusal("files", "list", expect=Exit.UNREACHABLE)
    assert "the archive is not available" in said

    await manager.create_namespace(gone := f"{namespace}-gone")
    await manager.client.delete(NAMESPACE, "", gone)
    await eventually(lambda: manager.client.get(NAMESPACE, "", gone), lambda n: not n, timeout=60)
    await manager.client.delete(SECRET, SYSTEM_NAMESPACE, ARCHIVE_SECRET)
    await eventually(
        lambda: member("files", "list", expect=None), lambda done: "has no archive" in done.stderr
    )
    await fleet.archive.start()
    await archive_answers(session.client, namespace)
