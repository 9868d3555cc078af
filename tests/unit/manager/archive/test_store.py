"""The store keeps what it is given, within its limits, and collects only what nobody needs."""

import asyncio
import errno
import os
import random
import shutil
import threading
import time
from dataclasses import replace

import pytest

from dispatcher.api.trees import BLOCK_SIZE
from dispatcher.api.trees.blocks import block_id, pack
from dispatcher.kube.client import may_write
from dispatcher.kube.errors import ApiError
from dispatcher.server.errors import FatalError
from manager.archive.store import CHECKPOINT, OUTPUTS, Needed
from tests.unit.manager.archive.support import DAY, JOB, make_store, noise, read, stored, write

MIB = 1 << 20


@pytest.fixture
def store(tmp_path):
    return make_store(tmp_path)


async def refusal(work):
    with pytest.raises(ApiError) as caught:
        await work
    return caught.value


async def test_files_of_every_size_and_name_come_back_as_they_were(store):
    sizes = (0, 1, 512 << 10, (512 << 10) + 1, BLOCK_SIZE, BLOCK_SIZE + 1)
    files = {f"z/{size}": noise(size, size) for size in sizes}
    files |= {"naïve\n\udcff.txt": b"odd", "a/b/c": b"same", "a/b/d": b"same"}
    ref = await write(store, files)
    assert await read(store, ref.tree) == files
    assert (ref.files, ref.size) == (len(files), sum(map(len, files.values())))


async def test_a_tree_keeps_modes_links_hard_links_and_the_last_of_two_entries(store):
    async def chunks():
        yield b"#!/bin"
        yield b"/sh"

    async with store.writer("team") as writer:
        await writer.add_file("bin/run", 0o644, b"first")
        await writer.add_file("bin/run", 0o4755, chunks())
        assert await writer.add_copy("again", "bin/run")
        assert not await writer.add_copy("other", "absent")
        writer.add_folder("bin", 0o700)
        writer.add_link("run", "bin/run")
        ref = await writer.commit(store.job(JOB), OUTPUTS)
    entries = (await store.read_tree("team", ref.tree)).entries
    assert [(entry.path, entry.mode, entry.target) for entry in entries] == [
        ("again", 0o755, ""),
        ("bin", 0o700, ""),
        ("bin/run", 0o755, ""),
        ("run", 0o777, "bin/run"),
    ]
    assert await read(store, ref.tree) == {"again": b"#!/bin/sh", "bin/run": b"#!/bin/sh"}


async def test_many_small_files_take_few_objects_and_one_edit_adds_one_bundle(store, tmp_path):
    files = {f"data/{number}": b"%d" % number for number in range(3000)}
    first = await write(store, files)
    assert len(stored(tmp_path)) < 40
    second = await write(store, files | {"data/1500": b"a longer text"})
    before, after = [await store.read_tree("team", ref.tree) for ref in (first, second)]
    assert len(after.blocks() - before.blocks()) == 1


async def test_a_job_is_found_by_name_number_and_uid_and_only_in_its_namespace(store):
    later = replace(JOB, uid="uid-2", created="2030-02-01T00:00:00Z", number="")
    ref = await write(store, {"a": b"1"}, task="3", notes=["left out"], details={"attempt": 2})
    await store.job(later).put("logs/pod/0", b"hello")
    assert await store.find_jobs("team", "fit") == [later, JOB]
    assert await store.find_jobs("team", "7") == await store.find_jobs("team", "uid-1") == [JOB]
    assert await store.job(JOB).trees(OUTPUTS) == [ref]
    assert await store.job(later).list("logs/p") == [("logs/pod/0", 5)]
    assert await store.job(later).get("logs/pod/0", 1, 99) == b"ello"
    assert await store.job(later).get("logs/pod/0", 5) == b""
    assert await store.job(later).get("logs/pod/1") is None
    for namespace in ("tea", "team-2"):
        assert await store.find_jobs(namespace, "fit") == []
        assert await store.space(namespace).missing(set(), [ref.tree]) == [ref.tree]
        assert await store.space(namespace).used() == 0


@pytest.mark.parametrize("key", ["../other/x", "/x", "a//b", "a/..", "", "a b", "%2e%2e/x"])
async def test_a_key_cannot_leave_its_job(store, key):
    assert (await refusal(store.job(JOB).put(key, b"x"))).status == 400
    assert (await refusal(store.find_jobs("team", key))).status == 400


async def test_a_write_that_fails_leaves_the_last_good_tree(tmp_path):
    store = make_store(tmp_path, max_files=2, max_output_size=100)
    good = await write(store, {"a": b"1"}, role=CHECKPOINT)
    for files, cause in (
        ({"a": b"1", "b": b"2", "c": b"3"}, "more than 2 files"),
        ({"a/b/c/d": b""}, "more than 2 folders"),
        ({"a": b"x" * 101}, "more than 100 B"),
        ({"../a": b""}, "not a plain relative path"),
        ({"a": b"", "a/b": b""}, "not inside a folder"),
    ):
        assert cause in (await refusal(write(store, files, role=CHECKPOINT))).message
    assert await store.job(JOB).tree(CHECKPOINT) == good


async def test_a_full_quota_is_refused_until_something_is_deleted(tmp_path):
    store, first = make_store(tmp_path, quota="3Mi"), {"a": noise(2 * MIB)}
    ref = await write(store, first)
    error = await refusal(write(store, {"b": noise(2 * MIB, 1)}, task="1"))
    assert (error.status, error.reason) == (507, "QuotaExceeded")
    assert "team has filled its quota of 3 MiB" in error.message
    assert await read(store, ref.tree) == first
    await write(store, first, replace(JOB, namespace="other"))
    # The count survives a restart.
    store = make_store(tmp_path, quota="3Mi")
    assert (await refusal(store.job(JOB).put("log", noise(2 * MIB)))).status == 507
    await store.job(JOB).delete_all()
    await write(store, {"b": noise(2 * MIB, 1)})


async def test_replaced_checkpoints_do_not_fill_the_quota(tmp_path):
    store = make_store(tmp_path, quota="3Mi")
    for seed in range(6):
        ref = await write(store, {"state": noise(MIB, seed)}, role=CHECKPOINT)
    assert await read(store, ref.tree) == {"state": noise(MIB, 5)}


@pytest.mark.parametrize("seen_in_advance", [True, False])
async def test_a_full_disk_is_refused_and_damages_nothing(
    store, tmp_path, monkeypatch, seen_in_advance
):
    def no_room(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    ref = await write(store, {"a": b"kept"})
    before, disk = set(tmp_path.rglob("*")), shutil.disk_usage(tmp_path)
    with monkeypatch.context() as patch:
        if seen_in_advance:
            patch.setattr(shutil, "disk_usage", lambda _: disk._replace(free=MIB))
        else:
            patch.setattr(os, "fsync", no_room)
        error = await refusal(write(store, {"a": noise(MIB)}))
    assert (error.status, error.reason) == (507, "DiskFull")
    assert set(tmp_path.rglob("*")) == before
    assert await read(store, ref.tree) == {"a": b"kept"}
    await write(store, {"a": noise(MIB)})


async def test_a_cancelled_write_cannot_land_after_a_later_one(store, monkeypatch):
    job, started, go_on = store.job(JOB), threading.Event(), threading.Event()
    await job.put("log", b"first")
    monkeypatch.setattr(os, "fsync", lambda _: started.set() or go_on.wait())
    writing = asyncio.create_task(job.put("log", b"second"))
    await asyncio.to_thread(started.wait)
    writing.cancel()
    _, unfinished = await asyncio.wait([writing], timeout=0.02)
    go_on.set()
    await asyncio.wait([writing])
    assert unfinished and writing.cancelled()


async def test_files_expire_unless_an_unfinished_job_needs_them(store, tmp_path):
    live = replace(JOB, name="live", uid="uid-2", number="")
    shared = {"shared": noise(MIB)}
    await write(store, shared | {"own": noise(MIB, 1)})
    kept = await write(store, shared, live)
    upload = await write(store, {"code": b"print()"}, task="1")
    await store.commit_upload("team", upload.tree)

    async def needed(_):
        return Needed({live.uid}, {upload.tree})

    await store.collect_garbage(time.time() + 29 * DAY)
    assert await store.find_jobs("team", "fit") == [JOB]
    store.needed, nothing = needed, store.needed
    await store.collect_garbage(time.time() + 32 * DAY)
    assert await store.find_jobs("team", "fit") == []
    assert await read(store, kept.tree) == shared
    assert (await store.read_upload("team", upload.tree)).files == 1
    assert await store.space("team").used() < 1.1 * MIB
    store.needed = nothing
    await store.collect_garbage(time.time() + 32 * DAY)
    assert stored(tmp_path, "namespaces") == []


async def test_retention_counts_from_the_end_of_a_long_job(store, tmp_path):
    ref = await write(store, {"a": b"early"})
    for path in stored(tmp_path, "namespaces"):
        os.utime(path, (time.time() - 40 * DAY,) * 2)

    async def needed(_):
        return Needed({JOB.uid})

    store.needed, nothing = needed, store.needed
    await store.collect_garbage(time.time())
    store.needed = nothing
    await store.collect_garbage(time.time() + 29 * DAY)
    assert await read(store, ref.tree) == {"a": b"early"}


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.full) for n in (1, 2))])
async def test_collecting_beside_writers_never_takes_a_block_that_is_used(store, seed):
    """Writers keep reusing blocks that have just become garbage."""
    chance = random.Random(seed)

    async def keep_writing(task):
        for _ in range(12):
            files = {"f": b"%d" % chance.randrange(4)}
            ref = await write(store, files, task=task)
            assert await read(store, ref.tree) == files

    writers = asyncio.gather(*map(keep_writing, "abc"))
    while not writers.done():
        await store.collect_garbage(time.time() + 2 * DAY)
    await writers
    for ref in await store.job(JOB).trees(OUTPUTS):
        assert list(await read(store, ref.tree)) == ["f"]


async def test_a_file_that_equals_a_listing_does_not_hide_that_tree_from_the_collector(store):
    first = await write(store, {"a": b"content"}, task="z")
    space = store.space("team")
    (listing,) = await space.listings(first.tree)
    for number, name in enumerate((first.tree, listing)):
        await write(store, {"copy": await space.block(name)}, task=str(number))
    await store.make_room("team")
    assert await read(store, first.tree) == {"a": b"content"}


async def test_a_damaged_block_is_reported_and_mended_by_the_next_write(store, tmp_path):
    files = {"a": noise(MIB)}
    ref = await write(store, files)
    next(tmp_path.rglob(block_id(files["a"]))).write_bytes(pack(b"something else"))
    assert (await refusal(read(store, ref.tree))).reason == "Damaged"
    await write(store, files)
    assert await read(store, ref.tree) == files


async def test_a_replica_that_has_lost_the_lease_writes_and_deletes_nothing(store, tmp_path):
    await write(store, {"a": b"1"})
    before = set(tmp_path.rglob("*"))

    async def deposed():
        may_write.set(lambda: False)
        await store.collect_garbage(time.time() + 99 * DAY)
        await write(store, {"b": b"2"})

    assert (await refusal(asyncio.create_task(deposed()))).reason == "NotLeading"
    assert set(tmp_path.rglob("*")) == before


async def test_a_store_of_a_later_release_is_left_alone(store, tmp_path):
    (tmp_path / "incoming" / "half").write_bytes(b"left by a crash")
    await store.open()
    await store.open()
    assert not stored(tmp_path, "incoming")
    (tmp_path / "objects" / "format.json").write_text('{"version": 2}')
    with pytest.raises(FatalError, match="knows only version 1"):
        await store.open()
