"""Copies files from a pod into the store.

A copy lists the files, reads those that differ from the pod's last copy, and commits them as one
tree. Only what was listed and asked for is accepted from the pod.
"""

import asyncio
import posixpath
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from dispatcher.api.objects import Json
from dispatcher.api.reports.archive import DAMAGED
from dispatcher.api.trees import FILE, Entry, TreeError, link_stays_inside
from dispatcher.jobframework.files.plan import Place
from dispatcher.kube.errors import ApiError
from dispatcher.sidecar.remote import CommandError, Sidecar
from dispatcher.tasks import cancel
from manager.archive.store import JobFiles, Store, TreeRef, TreeWriter
from manager.archive.transfer import tar
from manager.archive.transfer.link import BYTES
from manager.archive.transfer.listings import Listing, Stat, plain_path, read_listing

_READ_WHOLE = 256 << 10
_SHORTEST_RECHECK = 2.0
_MOST_LINKS_IN_A_ROW = 40
_commits: WeakValueDictionary[tuple[str, str, str], asyncio.Lock] = WeakValueDictionary()
"""By job, role and task, so that no pod commits between another's check and its commit."""


class ChangingError(Exception):
    """A file changed while it was being copied, or may have."""


class SupersededError(Exception):
    """The pod's attempt is no longer the job's present one, or a later pod has its task."""


@dataclass(slots=True)
class Snapshot:
    """What some places held at one moment."""

    listings: dict[Place, Listing]

    @property
    def is_settled(self) -> bool:
        return all(listing.is_settled for listing in self.listings.values())

    @property
    def is_empty(self) -> bool:
        return all(entry.is_folder for entry in self.found().values())

    def found(self) -> dict[str, Stat]:
        """By stored path."""
        return {
            place.stored_path(path): entry
            for place, listing in self.listings.items()
            for path, entry in listing.found.items()
        }


@dataclass(slots=True)
class _Previous:
    tree: str = ""
    found: dict[str, Stat] = field(default_factory=dict)
    """The files that are still as that tree has them, if they are listed like this."""


class Copier:
    """Makes one pod's copies, one at a time."""

    def __init__(
        self,
        store: Store,
        job: JobFiles,
        task: str,
        sidecar: Sidecar,
        is_current: Callable[[], bool],
    ) -> None:
        self._store = store
        self._job = job
        self._task = task
        self._sidecar = sidecar
        self._is_current = is_current
        self._previous = _Previous()
        self._received = BYTES.labels(sidecar.client.name, "out")

    async def look(self, places: Sequence[Place]) -> Snapshot:
        listings = {}
        for place in places:
            names = (f"./{name}" for name in place.names)
            listings[place] = await self._listing("list", place.folder, *names)
        return Snapshot(listings)

    async def recall(self, name: str) -> Listing:
        """A listing that the sidecar made earlier. It is empty if there is none."""
        return await self._listing("recall", name)

    async def shrunken_file(self, snapshot: Snapshot, role: str, since: float) -> str | None:
        """Returns a file that has changed since then, and is smaller than its stored copy."""
        sizes = {p: e.size for p, e in snapshot.found().items() if e.is_file and e.changed >= since}
        if not sizes or (stored := await self._stored(role)) is None:
            return None
        tree = await self._store.read_tree(self._job.ref.namespace, stored.tree)
        return next((e.path for e in tree.entries if sizes.get(e.path, e.size) < e.size), None)

    async def copy(
        self, snapshot: Snapshot, role: str, details: Json, *, must_not_change: bool = False
    ) -> TreeRef:
        """Raises ChangingError, with `must_not_change`, unless all is as it was in `snapshot`."""
        found = snapshot.found()
        self._check_limits(found)
        notes = _missing(snapshot)
        async with self._store.writer(self._job.ref.namespace) as writer:
            filling = asyncio.create_task(self._fill(writer, snapshot, notes))
            try:
                if must_not_change:
                    await self._watch(snapshot, filling)
                left_out = await filling
            finally:
                await cancel(filling)
            if must_not_change:
                details = details | {"times": _times(found, left_out)}
            try:
                ref = await self._commit(writer, role, notes, details)
            except ApiError:
                self._previous = _Previous()
                raise
        settled = min((listing.time for listing in snapshot.listings.values()), default=0)
        kept = {path: entry for path, entry in found.items() if entry.changed < settled}
        self._previous = _Previous(ref.tree, kept)
        return ref

    async def _commit(
        self, writer: TreeWriter, role: str, notes: list[str], details: Json
    ) -> TreeRef:
        async with _commits.setdefault((self._job.ref.uid, role, self._task), asyncio.Lock()):
            stored = await self._stored(role)
            if not self._is_current() or (stored and _is_of_later_pod(stored.details, details)):
                raise SupersededError
            return await writer.commit(self._job, role, self._task, notes=notes, details=details)

    async def _stored(self, role: str) -> TreeRef | None:
        """A damaged record counts as none, so that a new copy can replace it."""
        try:
            return await self._job.tree(role, self._task)
        except ApiError as error:
            if error.reason != DAMAGED:
                raise
            return None

    async def _watch(self, snapshot: Snapshot, filling: asyncio.Task[set[str]]) -> None:
        """Lists the files again at the end, and meanwhile, so as not to finish a useless copy."""
        before, wait = snapshot.found(), _SHORTEST_RECHECK
        while True:
            is_done, _ = await asyncio.wait([filling], timeout=wait)
            began = time.monotonic()
            try:
                if (await self.look(list(snapshot.listings))).found() != before:
                    raise ChangingError
            except CommandError:  # A file vanished while it was being listed.
                raise ChangingError from None
            if is_done:
                return
            wait = max(_SHORTEST_RECHECK, 10 * (time.monotonic() - began))

    async def _fill(self, writer: TreeWriter, snapshot: Snapshot, notes: list[str]) -> set[str]:
        """Adds everything to the tree, and returns the stored paths of what cannot be in one."""
        known, left_out = await self._known_files(), dict[str, str]()
        targets: dict[str, str] = {}
        for place, listing in snapshot.listings.items():
            files, links = {}, {}
            for path, entry in listing.found.items():
                stored = place.stored_path(path)
                if entry.is_folder:
                    if stored:
                        writer.add_folder(stored, entry.mode)
                elif stored in known and self._previous.found[stored] == entry:
                    await writer.add_entry(known[stored])
                elif entry.is_file:
                    files[path] = entry
                elif entry.is_link:
                    links[path] = entry
                else:
                    left_out[stored] = "is not a file, a folder or a link"
            # A path that the job names may be a link to a file, which `-h` follows.
            await self._read_all(writer, place, files, left_out, targets, "-h")
            await self._read_all(writer, place, links, left_out, targets)
        notes += [f"{path!r} was left out, as it {why}." for path, why in left_out.items()]
        if targets:
            notes += _dangling(targets, snapshot.found().keys() - left_out.keys())
        return set(left_out)

    async def _known_files(self) -> dict[str, Entry]:
        previous = self._previous
        if not previous.found:
            return {}
        try:
            tree = await self._store.read_tree(self._job.ref.namespace, previous.tree)
        except ApiError:
            return {}
        return {e.path: e for e in tree.entries if e.type == FILE and e.path in previous.found}

    async def _read_all(
        self,
        writer: TreeWriter,
        place: Place,
        wanted: dict[str, Stat],
        left_out: dict[str, str],
        targets: dict[str, str],
        *options: str,
    ) -> None:
        """Empties `wanted`. If the connection breaks, it goes on from the last whole file."""
        while count := len(wanted):
            names = b"".join(f"./{path}\0".encode(errors="surrogateescape") for path in wanted)
            try:
                async with self._sidecar.output(
                    "read", place.folder, *options, given=names
                ) as chunks:
                    reader = tar.Reader(chunks)
                    while member := await reader.next():
                        await self._add(writer, place, reader, member, wanted, left_out, targets)
            except ApiError as error:
                if error.status or isinstance(error, CommandError) or len(wanted) == count:
                    raise
            else:
                if wanted:
                    raise ApiError(0, "Malformed", f"the pod did not send {next(iter(wanted))!r}")

    async def _add(
        self,
        writer: TreeWriter,
        place: Place,
        reader: tar.Reader,
        member: tar.Member,
        wanted: dict[str, Stat],
        left_out: dict[str, str],
        targets: dict[str, str],
    ) -> None:
        path = plain_path(member.name)
        stored, entry = place.stored_path(path), wanted.get(path)
        if entry is None or not stored or (member.size and member.type != tar.REGULAR):
            raise ApiError(
                0, "Malformed", f"the pod sent {member.name[:200]!r}, which is not expected"
            )
        if member.type == tar.REGULAR:
            is_small = member.size <= _READ_WHOLE
            content = await reader.whole(member.size) if is_small else reader.content(member.size)
            await writer.add_file(stored, entry.mode, content)
            self._received.inc(member.size)
        elif member.type == tar.SYMBOLIC_LINK:
            if target := _target(place, path, member.target):
                writer.add_link(stored, target)
                targets[stored] = target
            else:
                left_out[stored] = f"is a link to {member.target[:200]!r}, which lies outside"
        elif member.type != tar.HARD_LINK or not await writer.add_copy(
            stored, place.stored_path(plain_path(member.target))
        ):
            left_out[stored] = "is not a file, a folder or a link"
        del wanted[path]

    async def _listing(self, verb: str, *arguments: str) -> Listing:
        async with self._sidecar.output(verb, *arguments) as chunks:
            return await read_listing(chunks, self._store.output_limits)

    def _check_limits(self, found: dict[str, Stat]) -> None:
        """Refuses what is too large before any of it is read."""
        folders = sum(entry.is_folder for entry in found.values())
        size = sum(entry.size for entry in found.values() if entry.is_file)
        try:
            self._store.output_limits.check(len(found) - folders, folders - 1, size)
        except TreeError as error:
            raise ApiError(422, "Invalid", str(error)) from None


def _is_of_later_pod(stored: Json, own: Json) -> bool:
    """Only pods of one run are compared, as the clocks of two workers may differ."""
    is_same_run = all(stored.get(key) == own.get(key) for key in ("worker", "workload", "attempt"))
    return is_same_run and bool(stored.get("podCreated", "") > own.get("podCreated", ""))


def _target(place: Place, path: str, target: str) -> str:
    """Returns the link's target, made relative if it names the place, or '' if it leads outside."""
    if target.startswith(f"{place.folder}/"):
        target = posixpath.relpath(target, posixpath.dirname(f"{place.folder}/{path}"))
    return target if link_stays_inside(place.stored_path(path), target) else ""


def _dangling(targets: dict[str, str], stored: set[str]) -> list[str]:
    """Returns a note for each link that leads to none of the stored paths or their folders."""
    paths = {"", *stored}
    for path in stored:
        while (path := path.rpartition("/")[0]) not in paths:
            paths.add(path)
    return [
        f"{path!r} is a link to {target[:200]!r}, which is not among the stored files."
        for path, target in targets.items()
        if _resolve(path, targets) not in paths
    ]


def _resolve(path: str, targets: dict[str, str]) -> str | None:
    """Follows the links in a stored path. Returns None if they form a loop or lead outside."""
    rest, done, links = path.split("/")[::-1], "", 0
    while rest:
        part = rest.pop()
        if part == "..":
            if not done:
                return None
            done = posixpath.dirname(done)
        elif target := targets.get(posixpath.join(done, part)):
            if (links := links + 1) > _MOST_LINKS_IN_A_ROW:
                return None
            rest += target.split("/")[::-1]
        elif part not in ("", "."):
            done = posixpath.join(done, part)
    return done


def _missing(snapshot: Snapshot) -> list[str]:
    return [
        f"The job left nothing at {posixpath.join(place.folder, name) if place.prefix else name}."
        for place, listing in snapshot.listings.items()
        for name in place.names
        if name != "." and name not in listing.found
    ]


def _times(found: dict[str, Stat], left_out: set[str]) -> list[int]:
    """When each entry of the tree was modified, in its order. Programs pick checkpoints by that."""
    times = {path: entry.modified for path, entry in found.items() if path and path not in left_out}
    for path, modified in list(times.items()):
        while (path := path.rpartition("/")[0]) and path not in times:
            times[path] = modified
    return [times[path] for path in sorted(times)]
