"""A backup of the archive, from and to either database."""

import io
import tarfile

import pytest

from dispatcher.server.errors import FatalError
from kfleet.main import run
from manager.archive.backup import back_up, restore
from manager.archive.history.database.connection import URL_VARIABLE, Database, database_url
from manager.archive.store.backend import Folder
from tests.unit.manager.history.support import Books, new_job
from tests.unit.manager.history.test_ledger import assert_counted_once, life_of_a_preempted_job

OBJECTS = {"format.json": b"{}", "namespaces/vision/blocks/ab/abc": b"weights" * 999}


def archive_in(folder, url=None):
    folder.mkdir()
    database = Database(url or database_url(folder))
    database.migrate()
    return Books(database), Folder(folder)


def use(monkeypatch, url):
    text = url.render_as_string(hide_password=False) if url and url.host else ""
    monkeypatch.setenv(URL_VARIABLE, text)


@pytest.fixture
async def saved(tmp_path):
    books, store = archive_in(tmp_path / "old")
    for step in life_of_a_preempted_job(books, labels={"a": "b"})[1]:
        step()
    for key, data in OBJECTS.items():
        await store.put(key, data)
    done = await back_up(tmp_path / "old", store, output := io.BytesIO())
    assert (done.jobs, done.objects) == (1, 2)
    return output.getvalue()


async def test_records_and_files_move_to_postgresql_and_back(saved, server, tmp_path, monkeypatch):
    url = database_url(tmp_path, server.new_database())
    for name, its_url in (("postgresql", url), ("sqlite", None)):
        use(monkeypatch, its_url)
        books, store = archive_in(tmp_path / name, its_url)
        await restore(tmp_path / name, store, io.BytesIO(saved), force=False)
        assert_counted_once(books)
        assert books.jobs()[0].labels["a"] == "b"
        assert {key: await store.get(key) for key in OBJECTS} == OBJECTS
        await back_up(tmp_path / name, store, output := io.BytesIO())
        saved = output.getvalue()
        books.see(new_job("next"))
        assert books.names() == ["next", "train"]
        books.database.close()


@pytest.mark.full
async def test_a_backup_that_is_cut_or_damaged_changes_no_record(saved, tmp_path):
    books, store = archive_in(tmp_path / "new")
    books.see(new_job("present"))
    with tarfile.open(fileobj=io.BytesIO(saved)) as tar:
        end = tar.getmember("end").offset
    for data, cause in (
        (b"", "cut short or damaged"),
        (saved[:end], "lacks its part 'end'"),
        (saved[: len(saved) // 2], "cut short or damaged"),
        (saved.replace(b"weights", b"Weights", 1), "fails its checksum"),
    ):
        with pytest.raises(FatalError, match=cause):
            await restore(tmp_path / "new", store, io.BytesIO(data), force=False)
    assert books.names() == ["present"]


async def test_an_object_cannot_be_restored_outside_the_store(saved, tmp_path):
    _, store = archive_in(tmp_path / "new")
    with (
        tarfile.open(fileobj=io.BytesIO(saved)) as tar,
        tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as edited,
    ):
        for member in tar:
            content = tar.extractfile(member)
            member.name = member.name.replace("objects/", "objects/../../")
            edited.addfile(member, content)
    with pytest.raises(FatalError, match="an object with the name"):
        await restore(tmp_path / "new", store, io.BytesIO(out.getvalue()), force=False)


@pytest.mark.full
def test_the_command_overwrites_no_file_and_no_newer_record_unless_told_to(saved, tmp_path, capsys):
    books, _ = archive_in(tmp_path / "new")
    books.see(new_job("newer"), gone=True)
    file = str(tmp_path / "archive.tar")
    saving = ["archive-backup", "--folder", str(tmp_path / "old"), file]
    restoring = ["archive-backup", "--folder", str(tmp_path / "new"), "--restore", file]
    assert [run(saving), run(saving), run(restoring)] == [0, 1, 1]
    assert (tmp_path / "archive.tar").stat().st_mode & 0o077 == 0
    complaints = capsys.readouterr().err
    assert "File exists" in complaints
    assert "1 deleted jobs that the backup lacks" in complaints
    assert books.names() == ["newer"]
    assert run([*restoring, "--force"]) == 0
    assert_counted_once(books)
