"""Files in and out of a real container, from the user's folder and back, beside `kubectl cp`.

It needs real nodes. kfleet's time in runs from `kfleet submit` until the command starts, less that
time for a job without files. Its time out runs from the command's end to that of `kfleet download`.
"""

import asyncio
import json
import os
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

from dispatcher.api.objects import name_of
from tests.bench.support.figures import Figure
from tests.bench.uploads import SMALL_FILES, make_folders
from tests.nodes.harness import downloads, supervisor
from tests.nodes.harness.fleet import connected_fleet
from tests.nodes.harness.layout import CACHE, KUBECONFIG, STATE
from tests.nodes.harness.user import UNTIL_FINISHED, User

WORKER = "gpu"
_LONGEST_START = 600
_TITLES = ("1 GiB in one file", f"{SMALL_FILES:,} small files")


async def run():
    await downloads.download()
    with tempfile.NamedTemporaryFile(dir=CACHE) as report:
        async with supervisor.nodes():
            assert not await supervisor.run_inside(sys.executable, "-m", __name__, report.name)
        return [Figure(**fields) for fields in json.load(report)]


async def _measure(folder):
    os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
    async with connected_fleet() as fleet:
        if not await fleet.manager.has_release():
            await fleet.install()
        user, figures = User(fleet, "default", KUBECONFIG), []
        sources, results = [await asyncio.to_thread(_made, folder / name) for name in "ab"]
        await _start(user, "warm")
        plain = await _timed(_start(user, "plain"))
        await user.delete_jobs()
        for title, source, result in zip(_TITLES, sources, results, strict=True):
            figures += await _compare(user, title, source, result, plain)
            print(*figures[-7:], sep="\n", flush=True)
        return figures


async def _compare(user, title, source, result, plain):
    """`result` has other content than the upload, so the archive has none of it yet."""
    worker, name = user.fleet.workers[WORKER], source.name
    ours_in = await _timed(_start(user, name, f"--upload={source}", "--outputs=out")) - plain
    [(_, pod)] = await user.running_pods(name)
    remote, copy = f"default/{name_of(pod)}:/kfleet-work/job/out", result.with_suffix(".copy")
    theirs_in = await _timed(worker.kubectl("cp", "--container=main", result, remote))
    theirs_out = await _timed(worker.kubectl("cp", "--container=main", remote, copy))

    began = time.monotonic()
    await user.finish(name)
    await user.kfleet("wait", name)
    stored = time.monotonic() - began
    await user.kfleet("download", name, back := result.with_suffix(".back"))
    ours_out = time.monotonic() - began

    await user.fleet.shell(f"diff -r {result} {back}/out && rm -r {result} {back} {copy} {source}")
    await user.delete_jobs()
    return [
        Figure(f"{title}, in: kfleet", ours_in, "s"),
        Figure(f"{title}, in: kubectl cp", theirs_in, "s"),
        Figure(f"{title}, in: share of its speed", theirs_in / ours_in, at_least=0.5),
        Figure(f"{title}, out: kfleet", ours_out, "s"),
        Figure(f"{title}, out: of that, until the job has succeeded", stored, "s"),
        Figure(f"{title}, out: kubectl cp", theirs_out, "s"),
        Figure(f"{title}, out: share of its speed", theirs_out / ours_out, at_least=0.5),
    ]


def _made(folder):
    folder.mkdir()
    return make_folders(folder)


async def _start(user, name, *flags):
    await user.submit(name, UNTIL_FINISHED, f"--worker={WORKER}", *flags, cpu="500m")
    await user.running(name, timeout=_LONGEST_START)


async def _timed(step):
    began = time.monotonic()
    await step
    return time.monotonic() - began


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=STATE) as scratch:
        measured = asyncio.run(_measure(Path(scratch)))
    Path(sys.argv[1]).write_text(json.dumps(list(map(asdict, measured))))
