"""Lists and downloads a job's outputs, or its checkpoint."""

import asyncio
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pathspec import GitIgnoreSpec

from dispatcher.api.objects import Json, uid_of
from dispatcher.api.reports.archive import MAX_TASKS, OUTPUT, OUTPUTS
from dispatcher.api.trees import FOLDER, Entry, Tree, TreeError, check_path
from dispatcher.kube.errors import ApiError
from dispatcher.tasks import all_in_order
from kfleet.client.errors import Exit, KfleetError, usage_error
from kfleet.client.files.blocking import in_thread
from kfleet.client.files.remote import AT_ONCE, Remote, batches
from kfleet.client.files.saving import Saver
from kfleet.client.formatting import natural, some_of
from kfleet.client.jobs.summary import Summary
from kfleet.client.session import Session


class NothingStoredError(KfleetError):
    """The job has no outputs, or no checkpoint, in the archive."""


@dataclass(frozen=True, slots=True)
class StoredJob:
    """Names a job to the archive, which may know one that the cluster no longer has."""

    namespace: str
    name: str
    uid: str = ""
    """Without it, the newest job of that name or number is meant."""


@dataclass(frozen=True, slots=True)
class TaskFiles:
    task: str
    """Empty for a job that has one task."""
    entries: list[Entry]
    notes: list[str]
    """What was left out when the files were stored."""

    def placed(self, merged: bool = False) -> Iterator[Entry]:
        """The entries with their paths in a download, where each task has its own folder."""
        if merged or not self.task:
            yield from self.entries
        elif self.entries:
            yield Entry(self.task, FOLDER, 0o777)
            yield from (entry._replace(path=f"{self.task}/{entry.path}") for entry in self.entries)


@dataclass(frozen=True, slots=True)
class Downloaded:
    written: list[str]
    unchanged: list[str]
    spared: list[str]
    """The paths that were not written, because something that differs is there."""


async def list_stored(
    session: Session,
    job: Summary | StoredJob,
    *,
    tasks: Collection[str] = (),
    patterns: Sequence[str] = (),
    role: str = OUTPUTS,
) -> list[TaskFiles]:
    """Reads the lists of files, and notifies of their notes. `patterns` are as in `.gitignore`."""
    job = _stored_job(job)
    return await _list(session, Remote(session, job.namespace), job, tasks, patterns, role)


async def download(
    session: Session,
    job: Summary | StoredJob,
    folder: Path,
    *,
    tasks: Collection[str] = (),
    patterns: Sequence[str] = (),
    role: str = OUTPUTS,
    overwrite: bool = False,
    merge_tasks: bool = False,
    base: Tree | None = None,
) -> Downloaded:
    """Writes whatever is not in the way of a local file, and reports the rest.

    A local file that is still as it was in `base` is not in the way.
    """
    job = _stored_job(job)
    remote = Remote(session, job.namespace)
    listed = await _list(session, remote, job, tasks, patterns, role)
    saver = Saver(folder, overwrite, {entry.path: entry for entry in base.entries} if base else {})
    try:
        entries = (entry for files in listed for entry in files.placed(merge_tasks))
        await in_thread(partial(saver.plan, entries))
        sizes = {name: sum(piece.size for *_, piece in uses) for name, uses in saver.wanted.items()}
        with session.progress("Downloading", sum(sizes.values())) as advance:
            fetch = partial(_fetch, remote, saver, lambda name: advance(sizes[name]))
            await all_in_order(fetch, batches(sizes.items()), AT_ONCE)
        saver.finish()
    except OSError as error:
        cause = f"cannot write {error.filename or folder}: {error.strerror}"
        raise KfleetError(cause, "Mend that and download again: it resumes.") from None
    except TreeError as error:
        raise KfleetError(f"a stored file is damaged: {error}") from None
    return Downloaded(saver.written, saver.unchanged, sorted(set(saver.spared)))


async def _fetch(
    remote: Remote, saver: Saver, saved: Callable[[str], None], names: Sequence[str]
) -> None:
    async for blocks in remote.fetch(names):
        for name, packed in blocks:
            try:
                await asyncio.to_thread(saver.save, name, packed)
            except TreeError:
                packed = dict(await remote.fetch_again(name)).get(name, b"")
                await asyncio.to_thread(saver.save, name, packed)
            saved(name)


def _stored_job(job: Summary | StoredJob) -> StoredJob:
    return (
        job if isinstance(job, StoredJob) else StoredJob(job.namespace, job.name, uid_of(job.job))
    )


async def _list(
    session: Session,
    remote: Remote,
    job: StoredJob,
    tasks: Collection[str],
    patterns: Sequence[str],
    role: str,
) -> list[TaskFiles]:
    try:
        wanted = GitIgnoreSpec.from_lines(pattern.removeprefix("./") for pattern in patterns)
    except ValueError as error:
        raise usage_error(f"a pattern cannot be read: {error}") from None
    uid, chosen = await _choose_tasks(session, remote, job, tasks, role)

    async def describe(start: int) -> list[Json]:
        names = "".join(f",{task}" for task in chosen[start : start + MAX_TASKS])
        return list((await remote.get(OUTPUT, uid, {"role": role, "tasks": names}))["trees"])

    async def read(ref: Json) -> TaskFiles:
        entries = (await remote.tree(ref["tree"])).entries
        if patterns:
            entries = _matching(entries, wanted)
        return TaskFiles(_folder_name(ref["task"]), entries, ref["notes"])

    pages = await all_in_order(describe, range(0, len(chosen), MAX_TASKS), AT_ONCE)
    listed = await all_in_order(read, (ref for page in pages for ref in page), 2 * AT_ONCE)
    notes: dict[str, list[str]] = {}
    for files in listed:
        for note in files.notes:
            notes.setdefault(note, []).append(files.task)
    for note, about in notes.items():
        session.notify(f"Task {some_of(about)}: {note}" if any(about) else note)
    if patterns and not any(files.entries for files in listed):
        cause = f"no file of job {job.name} matches {' or '.join(patterns)}"
        raise KfleetError(cause, "See its files with --list.", Exit.NOT_FOUND)
    return listed


async def _choose_tasks(
    session: Session, remote: Remote, job: StoredJob, tasks: Collection[str], role: str
) -> tuple[str, list[str]]:
    """Returns the job's UID, and those of its tasks that are wanted and have a tree."""
    try:
        answer = await remote.get(OUTPUT, job.uid or job.name, {"role": role})
    except ApiError as error:
        if not error.is_absent:
            raise
        answer = {"tasks": []}
    stored = sorted(answer["tasks"], key=natural)
    if not stored:
        cause = f"the archive has no {role} of job {job.name}"
        raise NothingStoredError(cause, exit_code=Exit.NOT_FOUND)
    chosen = [task for task in stored if not tasks or (task or "0") in tasks]
    if absent := sorted(set(tasks) - {task or "0" for task in chosen}, key=natural):
        cause = f"the archive has no {role} of task {some_of(absent)} of job {job.name}"
        if not chosen:
            raise KfleetError(cause, f"It has task {some_of(stored) or 0}.", Exit.NOT_FOUND)
        session.notify(f"Warning: {cause}.")
    return answer["metadata"]["uid"], chosen


def _matching(entries: Sequence[Entry], wanted: GitIgnoreSpec) -> list[Entry]:
    """The entries that match, and the folders that hold them."""
    kept: set[str] = set()
    for entry in entries:
        if wanted.match_file(entry.path + "/" * (entry.type == FOLDER)):
            path = entry.path
            while path and path not in kept:
                kept.add(path)
                path = path.rpartition("/")[0]
    return [entry for entry in entries if entry.path in kept]


def _folder_name(task: str) -> str:
    try:
        if task:
            check_path(task)
    except TreeError as error:
        raise KfleetError(f"a task's name cannot be used as a folder's: {error}") from None
    return task
