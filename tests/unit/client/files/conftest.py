"""The archive's own routes and store, served on loopback with no API server in between."""

from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from dispatcher.kube.connect import connect_document
from kfleet.client.session import Session
from manager.archive import files
from manager.archive.context import Archive
from manager.archive.routes import build_app
from tests.unit.manager.archive.support import make_store


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
async def served(tmp_path):
    """`.session`, `.store`, `.notes`, `.requests`, and `.fault(request)` to answer first."""

    async def no_fault(_):
        return None

    @web.middleware
    async def watch(request, handler):
        world.requests.append(request)
        answer = await world.fault(request)
        return await handler(request) if answer is None else answer

    store = make_store(tmp_path / "archive", max_files=5000, max_upload_size="64Mi")
    world = SimpleNamespace(store=store, notes=[], requests=[], fault=no_fault)
    archive = Archive(None, None, store, tmp_path)
    files.setup(archive)
    app = build_app(archive.routes, "token")
    app.middlewares.append(watch)
    async with TestServer(app) as server:
        world.url = str(server.make_url("")).rstrip("/")
        kubeconfig = {
            "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
            "clusters": [{"name": "c", "cluster": {"server": world.url}}],
            "users": [{"name": "u", "user": {}}],
        }

        async def connect():
            client = await connect_document(kubeconfig, name="archive")
            client._transport._headers = (("Authorization", "Bearer token"),)
            return client

        world.connect = connect
        async with await connect() as client:
            world.session = Session(client, "team", notify=world.notes.append)
            yield world


def fill(folder, contents):
    for path, content in contents.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)


def contents_of(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}
