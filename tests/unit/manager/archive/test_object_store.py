"""The store on a real S3 server. It passes the same tests as in a folder."""

import time
import uuid

import pytest
from structlog.testing import capture_logs

from dispatcher.api.config.settings import Archive
from manager.archive.store import OUTPUTS, Store, open_backend
from tests.s3 import BUCKET, s3_server
from tests.unit.manager.archive import test_store
from tests.unit.manager.archive.support import DAY, JOB, noise, read, write
from tests.unit.manager.archive.test_store import MIB, refusal

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
async def server(tmp_path_factory):
    async with s3_server(tmp_path_factory.mktemp("s3")) as started:
        yield started


@pytest.fixture
def open_store(server, monkeypatch, tmp_path):
    for name, value in server.variables.items():
        monkeypatch.setenv(name, value)
    url = f"s3://{BUCKET}/{uuid.uuid4()}"

    def open_store(**more):
        settings = Archive(store=url, **more)
        return Store(open_backend(settings, tmp_path), settings)

    return open_store


@pytest.mark.parametrize(
    "test",
    [
        test_store.test_files_of_every_size_and_name_come_back_as_they_were,
        test_store.test_a_tree_keeps_modes_links_hard_links_and_the_last_of_two_entries,
        test_store.test_a_job_is_found_by_name_number_and_uid_and_only_in_its_namespace,
        test_store.test_a_file_that_equals_a_listing_does_not_hide_that_tree_from_the_collector,
    ],
)
async def test_it_behaves_as_a_folder_does(open_store, tmp_path, test):
    store = open_store()
    await store.open()
    await test(store)
    assert not list(tmp_path.iterdir())


async def test_collecting_beside_writers_is_safe(open_store):
    await test_store.test_collecting_beside_writers_never_takes_a_block_that_is_used(
        open_store(), 0
    )


async def test_the_quota_outlasts_a_restart_and_expiry_frees_it(open_store):
    ref = await write(open_store(), files := {"a": noise(2 * MIB)})
    store = open_store(quota="3Mi")
    await store.collect_garbage(time.time() + 29 * DAY)
    assert await read(store, ref.tree) == files
    assert (await refusal(write(store, {"b": noise(2 * MIB, 1)}, task="1"))).status == 507
    await store.collect_garbage(time.time() + 32 * DAY)
    assert await store.job(JOB).trees(OUTPUTS) == []
    assert await open_store().space("team").used() == 0


async def test_wrong_credentials_are_an_outage_and_reach_no_message(open_store, monkeypatch):
    ref = await write(open_store(), {"a": b"1"})
    with monkeypatch.context() as patch, capture_logs() as logs:
        patch.setenv("AWS_SECRET_ACCESS_KEY", "mistyped-secret")
        error = await refusal(read(open_store(), ref.tree))
    assert (error.status, error.reason) == (503, "StoreUnavailable")
    assert "403" in str(logs) and "mistyped-secret" not in f"{logs} {error}"
    assert await read(open_store(), ref.tree) == {"a": b"1"}
