"""Uploads and downloads against the archive's own routes."""

import asyncio
import os
import tracemalloc
from dataclasses import replace

import aiohttp
import pytest
import zstandard
from aiohttp import web

from dispatcher.api.reports.archive import BLOCK, OUTPUT, ROOT, UPLOAD
from dispatcher.api.trees import BLOCK_SIZE
from dispatcher.api.trees.blocks import block_id, join_batch, pack
from dispatcher.kube.errors import ApiError
from kfleet.client.errors import KfleetError
from kfleet.client.files import remote
from kfleet.client.files.download import StoredJob, download, list_stored
from kfleet.client.files.remote import Remote
from kfleet.client.files.stored import delete_kept, list_kept
from kfleet.client.files.upload import upload
from manager.archive.store import CHECKPOINT, OUTPUTS, Needed
from tests.unit.client.files.conftest import contents_of, fill
from tests.unit.manager.archive.support import JOB, noise, read, stored, write

FIT = StoredJob("team", "fit")
MIB = 1 << 20


def blocks_sent(served):
    sent = [r for r in served.requests if r.method == "POST" and r.path.endswith("/blocks")]
    served.requests.clear()
    return sum(request.content_length for request in sent)


def failing(served, method, after, status=400):
    """Lets so many requests for blocks through, and refuses the rest."""
    passed = []

    async def fault(request):
        if request.method == method and request.path.endswith("/blocks"):
            passed.append(request)
            if len(passed) > after:
                return web.Response(status=status)
        return None

    served.fault, ordinary = fault, served.fault
    return lambda: setattr(served, "fault", ordinary)


async def keep_as_outputs(served, uploaded, task=""):
    ref = await served.store.find_upload("team", uploaded.id)
    await served.store.job(JOB).keep_tree(OUTPUTS, replace(ref, task=task))


async def test_a_folder_comes_back_with_its_modes_links_and_odd_names(served, folder, tmp_path):
    files = {"run.sh": b"#!", "empty": b"", "a/é\n\udcff": b"odd", "big": noise(BLOCK_SIZE + 5)}
    fill(folder, files | {".env": "SECRET=1"})
    (folder / "run.sh").chmod(0o755)
    (folder / "empty").chmod(0o400)
    (folder / "nothing").mkdir()
    (folder / "a/link").symlink_to("../run.sh")
    await keep_as_outputs(served, await upload(served.session, folder))
    assert served.notes[0].startswith("Left out as a credential: .env. To send one, add")

    out = tmp_path / "out"
    assert len((await download(served.session, FIT, out)).written) == 5
    assert contents_of(out) == files
    assert [(out / name).stat().st_mode & 0o700 for name in ("run.sh", "empty")] == [0o700, 0o400]
    assert str((out / "a/link").readlink()) == "../run.sh" and (out / "nothing").is_dir()
    again = await download(served.session, FIT, out)
    assert (again.written, len(again.unchanged), again.spared) == ([], 5, [])


async def test_only_what_changed_is_sent_again_and_the_first_upload_stays(served, folder):
    files = {f"src/{number}": noise(4096, number) for number in range(900)}
    fill(folder, files := files | {"model": noise(2 * BLOCK_SIZE)})
    first = await upload(served.session, folder)
    blocks_sent(served)
    assert (await upload(served.session, folder)).id == first.id
    assert blocks_sent(served) == 0
    fill(folder, {"src/700": "edited"})
    assert (await upload(served.session, folder)).id != first.id
    assert 0 < blocks_sent(served) < 2 * MIB
    assert await read(served.store, first.id) == files


async def test_a_broken_upload_resumes(served, folder, monkeypatch):
    monkeypatch.setattr("kfleet.client.files.upload.AT_ONCE", 1)
    fill(folder, files := {"model": noise(3 * BLOCK_SIZE)})
    mend = failing(served, "POST", after=2)
    with pytest.raises(ApiError):
        await upload(served.session, folder)
    assert (await list_kept(served.session))[1] == []
    mend()
    blocks_sent(served)
    assert await read(served.store, (await upload(served.session, folder)).id) == files
    assert blocks_sent(served) < 1.1 * BLOCK_SIZE


async def test_an_upload_outlasts_an_outage_and_the_loss_of_what_it_had_sent(served, folder):
    fill(folder, files := {"a": noise(MIB)})
    answers = [503, 504, 429, 404]

    async def fault(request):
        if request.method == "POST" and request.path.endswith("/uploads") and answers:
            served.store.space("team").release_user("")
            await served.store.make_room("team")
            return web.Response(status=answers.pop(), text="404 page not found")
        return None

    served.fault = fault
    assert await read(served.store, (await upload(served.session, folder)).id) == files


async def test_an_archive_that_stays_down_is_given_up_with_the_way_on(served, folder, monkeypatch):
    monkeypatch.setattr(remote, "PATIENCE", 0.05)
    fill(folder, {"a": "x"})
    failing(served, "POST", after=0, status=503)
    with pytest.raises(KfleetError, match="goes on from where it stopped"):
        await upload(served.session, folder)


async def test_a_file_that_changes_meanwhile_is_read_anew_or_named(served, folder):
    fill(folder, {"log": "0", "other": "x"})
    edits = ["1"]

    async def fault(request):
        if request.path.endswith("/missing") and edits:
            fill(folder, {"log": edits.pop()})

    served.fault = fault
    assert (await read(served.store, (await upload(served.session, folder)).id))["log"] == b"1"
    fill(folder, {"log": "2"})
    edits += "3456"
    with pytest.raises(KfleetError, match="log keeps changing"):
        await upload(served.session, folder)


async def test_a_full_quota_says_so_and_deleting_makes_room(served, folder):
    served.store.quota = lambda _: 3 * MIB
    await write(served.store, {"old": noise(2 * MIB, 1)})
    fill(folder, {"new": noise(2 * MIB)})
    with pytest.raises(KfleetError, match=r"filled its quota of 3 MiB.*kfleet files list -n team"):
        await upload(served.session, folder)
    [kept] = (await list_kept(served.session))[1]
    assert (kept.job, kept.files, kept.size) == ("fit", 1, 2 * MIB)
    await delete_kept(served.session, "fit")
    uploaded = await upload(served.session, folder)

    async def needed(_):
        return Needed({JOB.uid}, {uploaded.id})

    served.store.needed = needed
    await write(served.store, {"a": b"1"})
    for name in (uploaded.id, "fit"):
        with pytest.raises(ApiError, match="unfinished job needs"):
            await delete_kept(served.session, name)


async def test_a_broken_download_shows_no_partial_file_and_resumes(served, folder, monkeypatch):
    monkeypatch.setattr("kfleet.client.files.download.AT_ONCE", 1)
    await write(served.store, files := {"model": noise(3 * BLOCK_SIZE)})
    mend = failing(served, "GET", after=4)
    with pytest.raises(ApiError):
        await download(served.session, FIT, folder)
    (partial,) = folder.iterdir()
    assert partial.name != "model"
    with partial.open("r+b") as file:
        file.write(b"spoilt")
        file.truncate(4 * BLOCK_SIZE)
    mend()
    served.requests.clear()
    await download(served.session, FIT, folder)
    assert contents_of(folder) == files
    second = block_id(files["model"][BLOCK_SIZE : 2 * BLOCK_SIZE])
    assert not [request for request in served.requests if second in request.query_string]


async def test_a_file_that_differs_is_replaced_only_on_request(served, folder):
    await write(served.store, {"a": b"theirs", "b": b"new", "c": b"file"})
    fill(folder, {"a": "mine!!", "c/kept": "x"})
    assert (await download(served.session, FIT, folder)).spared == ["a", "c"]
    assert contents_of(folder) == {"a": b"mine!!", "b": b"new", "c/kept": b"x"}
    assert (await download(served.session, FIT, folder, overwrite=True)).spared == ["c"]
    assert contents_of(folder) == {"a": b"theirs", "b": b"new", "c/kept": b"x"}


async def test_a_file_that_appears_during_the_download_is_spared(served, folder):
    await write(served.store, {"a": b"theirs"})

    async def fault(request):
        if block_id(b"theirs") in request.query_string:
            fill(folder, {"a": "mine"})

    served.fault = fault
    assert (await download(served.session, FIT, folder)).spared == ["a"]
    assert contents_of(folder) == {"a": b"mine"}


async def test_only_files_that_are_still_as_uploaded_give_way(served, folder):
    fill(folder, {"same": "old", "edited": "old"})
    base = (await upload(served.session, folder)).tree
    fill(folder, {"edited": "mine"})
    await write(served.store, {"same": b"new", "edited": b"new", "both": b"1"}, task="1")
    await write(served.store, {"both": b"2", "same": b"new"}, task="2")
    result = await download(served.session, FIT, folder, base=base, merge_tasks=True)
    assert result.spared == ["both", "edited"]
    assert contents_of(folder) == {"same": b"new", "edited": b"mine"}


async def test_a_path_that_differs_between_merged_tasks_is_left_as_it_is(served, folder):
    fill(folder, {"table": "old"})
    base = (await upload(served.session, folder)).tree
    await write(served.store, {"table": b"1", "out/a": b"1", "logs/1": b"1"}, task="1")
    await write(served.store, {"table": b"2", "out": b"2", "logs/2": b"2"}, task="2")
    result = await download(served.session, FIT, folder, base=base, merge_tasks=True)
    assert result.spared == ["out", "out/a", "table"]
    assert contents_of(folder) == {"table": b"old", "logs/1": b"1", "logs/2": b"2"}


@pytest.mark.parametrize("overwrite", [False, True])
async def test_nothing_is_written_through_a_link_that_is_there(served, folder, tmp_path, overwrite):
    fill(outside := tmp_path / "outside", {"file": "untouched"})
    (folder / "results").symlink_to(outside)
    (folder / "file").symlink_to(outside / "file")
    os.mkfifo(folder / "pipe")
    await write(served.store, files := {"results/file": b"1", "file": b"2", "pipe": b"3"})
    result = await download(served.session, FIT, folder, overwrite=overwrite)
    assert contents_of(outside) == {"file": b"untouched"}
    assert contents_of(folder) == (files if overwrite else {})
    assert result.spared == ([] if overwrite else ["file", "pipe", "results", "results/file"])


async def test_tasks_are_kept_apart_and_chosen_by_name_and_pattern(served, folder):
    for task in ("2", "10"):
        files = {"out/m.csv": task.encode(), "out/m.pt": b"x"}
        await write(served.store, files, task=task, notes=["A device was left out."])
    await write(served.store, {"state": b"s"}, role=CHECKPOINT)
    assert [files.task for files in await list_stored(served.session, FIT)] == ["2", "10"]
    assert served.notes == ["Task 2, 10: A device was left out."]
    await download(served.session, FIT, folder, tasks={"10", "11"}, patterns=["*.csv"])
    await download(served.session, FIT, folder, role=CHECKPOINT)
    assert contents_of(folder) == {"10/out/m.csv": b"10", "state": b"s"}
    assert "no outputs of task 11" in served.notes[1]
    for choice, cause in (({"tasks": {"3"}}, "has task 2, 10"), ({"patterns": ["z"]}, "matches z")):
        with pytest.raises(KfleetError, match=cause):
            await download(served.session, FIT, folder, **choice)


async def test_a_damaged_file_is_never_delivered(served, folder, tmp_path):
    await write(served.store, files := {"a": noise(MIB)})
    next((tmp_path / "archive").rglob(block_id(files["a"]))).write_bytes(pack(noise(MIB, 1)))
    with pytest.raises(ApiError, match="a stored file is damaged"):
        await download(served.session, FIT, folder)
    assert contents_of(folder) == {}


@pytest.mark.full
async def test_memory_does_not_grow_with_a_files_size(served, folder, tmp_path):
    served.store.upload_limits = served.store.output_limits
    with (folder / "large").open("wb") as file:
        file.truncate(256 * MIB)
    tracemalloc.start()
    try:
        await keep_as_outputs(served, await upload(served.session, folder))
        await download(served.session, FIT, tmp_path / "out")
        assert tracemalloc.get_traced_memory()[1] < 48 * MIB
    finally:
        tracemalloc.stop()
    assert (tmp_path / "out/large").stat().st_size == 256 * MIB
    (tmp_path / "out/large").unlink()


async def test_another_namespace_learns_nothing_even_by_hash(served, folder):
    fill(folder, {"a": "private"})
    uploaded = await upload(served.session, folder)
    await keep_as_outputs(served, uploaded)
    other, unknown = Remote(served.session, "other"), block_id(b"never stored")

    async def answers(name):
        requests = (
            other.missing([name]),
            other.request("GET", BLOCK, params={"names": name}),
            other.request("POST", UPLOAD, body={"names": [name]}),
            other.get(UPLOAD, name),
            other.get(OUTPUT, JOB.uid),
        )
        found = await asyncio.gather(*requests, return_exceptions=True)
        return repr(found).replace(name, "NAME")

    assert await answers(uploaded.id) == await answers(unknown)
    assert (await other.allowance()).used == 0


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (join_batch([(block_id(b"a"), pack(b"b"))]), "does not have the content"),
        (join_batch([(block_id(b"a"), pack(b"a") + pack(b"b"))]), "cannot be decompressed"),
        (join_batch([(block_id(b"a"), zstandard.compress(bytes(BLOCK_SIZE + 1)))]), "at most"),
        (join_batch([(block_id(b"a"), pack(b"a"))])[:-1], "cut short"),
        (join_batch([(block_id(b"a"), pack(b"a"))] * 65), "at most 64"),
        (bytes(2 * BLOCK_SIZE), "at most"),
    ],
    ids=["wrong hash", "two frames", "bomb", "truncated", "too many", "too large"],
)
async def test_a_bad_batch_is_refused_and_stores_nothing(served, tmp_path, body, cause):
    with pytest.raises(ApiError, match=cause):
        await Remote(served.session).request("POST", BLOCK, body=body)
    assert stored(tmp_path) == []


async def test_the_archive_answers_only_the_holder_of_its_token(served):
    for headers in ({}, {"Authorization": "Bearer other"}):
        url = f"{served.url}{ROOT}/namespaces/team/uploads"
        async with aiohttp.request("GET", url, headers=headers) as response:
            assert response.status == 401
    with pytest.raises(ApiError, match="no parameter 'fieldSelector'"):
        await Remote(served.session).get(UPLOAD, "", {"fieldSelector": "metadata.name=a"})
