"""`kfleet download`, `upload` and `files`, for a job that only the archive still knows."""

import asyncio
import json

from aiohttp import web

from dispatcher.api.reports.archive import ROOT
from kfleet.main import run
from tests.unit.client.files.conftest import contents_of, fill
from tests.unit.manager.archive.support import write


async def test_the_verbs_list_download_and_delete(served, folder, monkeypatch, capsys):
    async def no_jobs(request):
        if request.path.startswith(ROOT) and "/records" not in request.path:
            return None
        if request.path.endswith("/jobs"):
            return web.json_response({"metadata": {}, "items": []})
        return web.Response(status=404, text="404 page not found")

    async def connect(*_):
        return await served.connect()

    async def kfleet(line, expect=0):
        code = await asyncio.to_thread(run, ["-n", "team", *line.split()])
        output, complaint = capsys.readouterr()
        assert code == expect, complaint
        return output if code == 0 else complaint

    served.fault = no_jobs
    monkeypatch.setattr("dispatcher.kube.connect.connect", connect)
    monkeypatch.chdir(folder)
    await write(served.store, files := {"a.csv": b"1", "sub/b": b"22"})

    assert (await kfleet("download fit --list -o=name")).split() == list(files)
    assert "2 B    sub/b" in await kfleet("download 7 --list")
    fill(folder, {"fit/a.csv": "mine"})
    assert "a.csv. Add --overwrite" in await kfleet("download fit", expect=1)
    await kfleet("download fit --overwrite")
    assert contents_of(folder / "fit") == files

    assert (await kfleet("upload fit --dry-run")).split() == list(files)
    uploaded = (await kfleet("upload fit")).strip()
    listed = json.loads(await kfleet("files list -o=json"))["items"]
    assert {item.get("job") or item["upload"] for item in listed} == {"fit", uploaded}
    await kfleet(f"files delete fit {uploaded}")
    assert 'no job "fit"' in await kfleet("download fit", expect=3)
