"""A namespace that is created again does not see what the earlier one has left in the archive."""

import json
import time
from dataclasses import asdict, replace
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest
from aiohttp.test_utils import TestClient, TestServer

from dispatcher.api import keys
from dispatcher.api.formats.times import format_time
from dispatcher.api.reports.archive import CALLER_HEADER, ROOT, Caller
from dispatcher.kube.errors import ApiError
from manager.archive import files, visibility
from manager.archive.context import Archive
from manager.archive.history.access import Access
from manager.archive.history.reader import Reader
from manager.archive.history.routes import Routes
from manager.archive.logs.routes import LogRoutes
from manager.archive.logs.storage import PodKey
from manager.archive.routes import build_app
from manager.archive.store import JobRef, Needed
from tests.unit.manager.archive.support import DAY, make_store, write
from tests.unit.manager.history.support import HOUR, NOON, ended, new_job, placed, workload_of

TEAM = "namespaces/vision"


@pytest.fixture
async def world(tmp_path, books, monkeypatch):
    """The namespace was created again between the jobs `old` and `new`, and after an upload."""

    async def allows(_self, user, namespace, *_):
        return user.name == "admin" or namespace == "vision"

    async def get(path, user="bob"):
        headers = {"Authorization": "Bearer t", CALLER_HEADER: json.dumps(asdict(Caller(user)))}
        async with client.get(f"{ROOT}/{path}", headers=headers) as response:
            return await response.json() if response.ok else response.status

    monkeypatch.setattr(Access, "allows", allows)
    store, uids = make_store(tmp_path), {}
    for name, at in (("old", NOON), ("new", NOON + 2 * DAY)):
        job = new_job(name, created=at)
        books.see(ended(job, at + HOUR), placed(workload_of(job), "cloud", at), gone=True)
        tree = (await write(store, {"model": name.encode()}, JobRef.of(job))).tree
        uids[name] = job["metadata"]["uid"]
    upload = await store.commit_upload("vision", tree)
    await store.space("vision").put(f"uploads/{tree}", replace(upload, stored=1.0).encode())

    metadata = {"creationTimestamp": format_time(NOON + DAY)}
    cluster = SimpleNamespace(
        view=SimpleNamespace(get=lambda *_: {"metadata": metadata}),
        client=SimpleNamespace(get=AsyncMock(return_value=None)),
    )
    archive = Archive(SimpleNamespace(cluster=cluster), None, store, tmp_path)
    await (reader := Reader(books.database)).prepare()
    files.setup(archive)
    visibility.setup(archive)
    Routes(archive, reader, None, None, None)
    pod = {"name": "pod", "uid": "pod-uid", "worker": "cloud", "phase": "Succeeded", "index": None}
    catalog = SimpleNamespace(
        keys=AsyncMock(return_value=[PodKey.of(pod, 1)]),
        summaries=AsyncMock(side_effect=lambda _, wanted: dict.fromkeys(wanted, pod)),
    )
    collector = SimpleNamespace(recorders_of=lambda _: {}, may_be_unrecorded=lambda *_: False)
    LogRoutes(archive, catalog, collector).register()
    async with TestClient(TestServer(build_app(archive.routes, "t"))) as client:
        yield SimpleNamespace(
            get=get, uids=uids, upload=tree, metadata=metadata, store=store, cluster=cluster
        )


async def count(world, path, user="bob"):
    return len((await world.get(path, user))["items"])


@pytest.mark.parametrize(
    ("since", "sees_old"),
    [("", False), ("soon", False), ("2999-01-01T00:00:00Z", False), (format_time(0), True)],
)
async def test_only_the_annotation_shows_what_is_older_than_the_namespace(world, since, sees_old):
    world.metadata["annotations"] = {keys.ARCHIVE_SINCE: since} if since else {}
    for path in ("records", "usages?by=day"):
        assert await count(world, path) == await count(world, f"{TEAM}/{path}") == 1 + sees_old
        assert await count(world, path, "admin") == 2
        assert await count(world, f"{TEAM}/{path}", "admin") == 2
    assert await count(world, f"{TEAM}/outputs") == 1 + sees_old
    assert await count(world, f"{TEAM}/uploads") == sees_old
    assert (await world.get(f"{TEAM}/uploads/{world.upload}") != 404) == sees_old
    for name, is_seen in (("old", sees_old), ("new", True)):
        uid = world.uids[name]
        for path in (f"outputs/{name}", f"outputs/{uid}", f"records/{uid}", f"records/{uid}/pods"):
            answer = await world.get(f"{TEAM}/{path}")
            assert isinstance(answer, dict) if is_seen else answer == 404, path
        assert (await world.get(f"{TEAM}/logs/{uid}"))["count"] == is_seen


async def test_a_job_cannot_use_a_hidden_upload_until_it_is_uploaded_again(world):
    world.store.needed = AsyncMock(return_value=Needed(uploads={world.upload}))
    await world.store.collect_garbage(time.time() + 2 * DAY)
    with pytest.raises(ApiError, match="has no upload"):
        await world.store.read_upload("vision", world.upload)
    await world.store.commit_upload("vision", world.upload)
    assert (await world.store.read_upload("vision", world.upload)).files == 1


async def test_a_namespace_that_the_cache_lacks_is_read_from_the_api_server(world):
    world.cluster.view.get = lambda *_: None
    assert await count(world, f"{TEAM}/outputs", "admin") == 2
    world.cluster.client.get.return_value = {"metadata": world.metadata}
    assert await count(world, f"{TEAM}/outputs") == 1
