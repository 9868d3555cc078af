"""Which stored files the jobs on the manager keep from expiring and from being deleted."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from dispatcher.api import keys
from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import uid_of
from dispatcher.api.store import ClusterView
from dispatcher.integrations.registry import kind_of_owner
from dispatcher.jobframework.files.plan import Source
from dispatcher.jobframework.files.sidecar import add_sidecars
from manager.archive import retention, transfer
from manager.archive.context import Archive
from manager.archive.store import Needed
from tests.unit.manager.archive.support import JOB, make_store, write
from tests.unit.manager.history.support import HOUR, NOON, ended, left, new_job, placed, workload_of
from tests.unit.manager.history.test_holding import put


@pytest.fixture
def archive(tmp_path, monkeypatch):
    process = SimpleNamespace(
        cluster=SimpleNamespace(view=ClusterView()),
        job_kinds=[kind_of_owner(new_job())],
        when_leading=lambda *_: None,
    )
    monkeypatch.setattr(transfer, "Follower", lambda _: SimpleNamespace(run=None))
    made = Archive(process, None, make_store(tmp_path), tmp_path)
    retention.setup(made)
    transfer.setup(made)
    return made


async def needed_with(archive, *objects):
    put(archive.process.cluster.view, *objects)
    return await archive.store.needed("team")


@pytest.mark.parametrize("source", [Source("fit"), Source("7"), Source("fit", "", "fit", JOB.uid)])
async def test_an_input_is_needed_even_if_its_job_was_deleted_before_submission(archive, source):
    older = replace(JOB, uid="older", created="2029-01-01T00:00:00Z", number="3")
    later = replace(JOB, uid="later", created=format_time(NOON + HOUR), number="9")
    for ref in (older, JOB, later):
        await write(archive.store, {"model": b"1"}, ref)
    job = new_job("score", "team", annotations={keys.INPUTS: f"{source.job},absent"})
    add_sidecars(kind_of_owner(job), job, "kfleet", [source, Source("absent")])
    assert (await needed_with(archive, job)).jobs == {uid_of(job), JOB.uid}
    assert await needed_with(archive, ended(job, NOON + HOUR)) == Needed()


async def test_a_cancelled_job_needs_its_files_only_while_a_workload_is_placed(archive):
    job = new_job("fit", "team", annotations={keys.UPLOAD: "a" * 64})
    everything = Needed({uid_of(job)}, {"a" * 64})
    assert await needed_with(archive, job) == everything
    job["metadata"]["annotations"][keys.CANCELLED] = format_time(NOON)
    assert await needed_with(archive, job) == Needed()
    workload = placed(workload_of(job), "cloud", NOON)
    assert await needed_with(archive, workload) == everything
    assert await needed_with(archive, left(workload, NOON + HOUR)) == Needed()
