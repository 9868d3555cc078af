"""A store in a folder, and short ways to fill and read it."""

import random
from collections import defaultdict

from dispatcher.api.config.settings import Archive
from manager.archive.store import OUTPUTS, Folder, JobRef, Store

DAY = 86_400
JOB = JobRef("team", "fit", "uid-1", created="2030-01-01T00:00:00Z", number="7")


def make_store(folder, **settings):
    return Store(Folder(folder), Archive(**settings))


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


async def write(store, files, job=JOB, role=OUTPUTS, task="", **more):
    async with store.writer(job.namespace) as writer:
        for path, content in files.items():
            await writer.add_file(path, 0o644, content)
        return await writer.commit(store.job(job), role, task, **more)


async def read(store, tree, namespace=JOB.namespace):
    files = defaultdict(bytes)
    entries = (await store.read_tree(namespace, tree)).entries
    async for entry, data in store.contents(namespace, entries):
        if entry.type == "f":
            files[entry.path] += data
    return dict(files)


def stored(folder, part="blocks"):
    """The files of the store that have `part` in their paths."""
    return [path for path in folder.rglob("*") if path.is_file() and part in path.parts]
