"""The user's side of moving files: `kfleet upload` and `kfleet download`, from start to exit."""

import asyncio
import itertools
import os
import shutil
import time

from kfleet.sandbox.fleet import MANAGER, temporary_fleet
from kfleet.sandbox.jobs import Jobs
from kfleet.sandbox.programs import find_programs
from kfleet.sandbox.queues import Queues
from manager.archive.store import JobRef
from tests.bench.support.figures import Figure
from tests.e2e.archive.conftest import archive_answers, offer_as_outputs
from tests.e2e.support import run_kfleet

LARGE_SIZE = 1 << 30
SMALL_FILES, SMALL_SIZE = 50_000, 2048
REPEATS = 5
_USUAL_GITIGNORE = "".join(f"*.suffix{n}\nfolder{n}/\ndocs/built{n}\n" for n in range(50))
_NAMESPACE = "default"


async def run():
    async with temporary_fleet(await find_programs()) as fleet:
        large, small = await asyncio.to_thread(make_folders, fleet.folder)
        manager, worker = await asyncio.gather(
            fleet.start_cluster(MANAGER, "manager"), fleet.start_cluster("cloud", "agent")
        )
        await manager.install_archive({})
        await fleet.register("cloud", await worker.remote_kubeconfig())
        await Queues(fleet, _NAMESPACE).dispatching({"cloud": 100})
        await archive_answers(manager.client, _NAMESPACE)
        return await _Measurement(manager, fleet.folder).run(large, small)


class _Measurement:
    def __init__(self, manager, folder):
        self._manager, self._folder = manager, folder
        self._jobs, self._numbers = Jobs(manager, _NAMESPACE), itertools.count()

    async def run(self, large, small):
        figures = []
        for name, title, folder in (
            ("a", "1 GiB in one file", large),
            ("b", "50,000 files", small),
        ):
            up, uploaded = await self._timed("upload", folder)
            job = JobRef(_NAMESPACE, name, name)
            await offer_as_outputs(self._manager.folder / "archive", job, uploaded)
            down, _ = await self._timed("download", name, self._folder / "out")
            await asyncio.to_thread(shutil.rmtree, self._folder / "out")
            figures += [Figure(f"{title}, up", up, "s"), Figure(f"{title}, down", down, "s")]
            repeats = []
            for number in range(REPEATS):
                (folder / "train.py").write_text(f"print({number})")
                repeats.append((await self._timed("upload", folder))[0])
            figures.append(Figure.of_runs(f"{title}, one changed", repeats, "s", at_most=2))
        figures += await self._dispatch_beside_a_transfer()
        processes = {"archive": self._manager.archive, "manager": self._manager.process}
        return figures + [
            Figure(f"The {name}'s peak memory", process.memory_mib(peak=True), "MiB", at_most=300)
            for name, process in processes.items()
        ]

    async def _timed(self, *arguments):
        start, cache = time.monotonic(), {"XDG_CACHE_HOME": str(self._folder / "cache")}
        done = await run_kfleet(*arguments, "--kubeconfig", self._manager.kubeconfig, env=cache)
        assert done.returncode == 0, done.stderr
        return time.monotonic() - start, done.stdout.strip()

    async def _dispatch_beside_a_transfer(self):
        """How long a job takes to start, while nothing else happens and during a download."""
        alone = [await self._place_job() for _ in range(15)]
        used = self._manager.process.cpu_seconds()
        transfer = asyncio.create_task(self._timed("download", "a", self._folder / "out"))
        beside = []
        while not transfer.done():
            beside.append(await self._place_job())
        await transfer
        used = self._manager.process.cpu_seconds() - used
        return [
            Figure.of_runs("A job starts, alone", alone, "s"),
            Figure.of_runs("A job starts, during a transfer", beside, "s"),
            Figure("The manager's CPU time for that GiB and those jobs", used, "s"),
        ]

    async def _place_job(self):
        name, start = f"job-{next(self._numbers)}", time.monotonic()
        await self._jobs.submit(name, seconds="forever")
        while not self._jobs.runs(name):
            await asyncio.sleep(0.005)
        return time.monotonic() - start


def make_folders(root):
    """The content is random, so compression gains nothing."""
    large, small = root / "large", root / "small"
    large.mkdir()
    with (large / "model.bin").open("wb") as file:
        for _ in range(LARGE_SIZE >> 22):
            file.write(os.urandom(4 << 20))
    for number in range(SMALL_FILES):
        folder = small / f"part-{number // 500}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"sample-{number}.dat").write_bytes(os.urandom(SMALL_SIZE))
    (small / ".gitignore").write_text(_USUAL_GITIGNORE)
    return large, small
