"""Uploads a folder. Only the blocks that the archive lacks are sent, so a broken upload resumes."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from operator import countOf
from pathlib import Path

from dispatcher.api.formats.sizes import format_size
from dispatcher.api.reports.archive import BLOCK, BLOCKS_MISSING, DAMAGED, UPLOAD
from dispatcher.api.trees import FOLDER, Limits, Tree
from dispatcher.api.trees.blocks import join_batch, pack
from dispatcher.kube.errors import ApiError
from dispatcher.tasks import all_in_order
from kfleet.client.errors import KfleetError, usage_error
from kfleet.client.files.blocking import in_thread
from kfleet.client.files.ignore import KFLEETIGNORE, Rule
from kfleet.client.files.remote import AT_ONCE, Remote, batches
from kfleet.client.files.snapshot import FileChangedError, Snapshot
from kfleet.client.files.walk import CREDENTIAL, select_files
from kfleet.client.formatting import counted, some_of
from kfleet.client.session import Session

_TRIES = 3


@dataclass(frozen=True, slots=True)
class Upload:
    """A folder's content at one moment."""

    snapshot: Snapshot

    @property
    def id(self) -> str:
        """The value for a job's annotation `kfleet.io/upload`."""
        return self.snapshot.id

    @property
    def tree(self) -> Tree:
        return self.snapshot.tree

    def why_left_out(self, path: str) -> str:
        """Completes "the upload leaves it out, as ...". It is empty if nothing leaves it out."""
        left_out = self.snapshot.left_out
        while path and path not in left_out:
            path = path.rpartition("/")[0]
        cause = left_out.get(path, "")
        if isinstance(cause, Rule):
            return f"{cause.file} has the pattern {cause.text}"
        return cause and f"{path} is {cause}"


async def upload(
    session: Session,
    folder: Path,
    *,
    namespace: str = "",
    dry_run: bool = False,
    check: Callable[[Upload], None] = lambda _: None,
) -> Upload:
    """`check` is called before anything is sent, and may raise. A dry run sends nothing."""
    if not folder.is_dir():
        cause = "is not a folder" if folder.exists() else "does not exist"
        raise usage_error(f"cannot upload {folder}: it {cause}")
    remote = Remote(session, namespace)
    limits = (await remote.allowance()).limits
    changed, is_checked = "", False
    for _ in range(_TRIES):
        try:
            snapshot = await in_thread(partial(_take_snapshot, session, folder, limits))
            result = Upload(snapshot)
            if not is_checked:
                for line in _describe_left_out(snapshot.left_out):
                    session.notify(line)
                check(result)
                is_checked = True
            if not dry_run:
                sent = await _send(session, remote, snapshot)
                files = len(snapshot.paths) - countOf(snapshot.paths.values(), FOLDER)
                what = f"{counted(files, 'file')} ({format_size(snapshot.size)})"
                session.notify(f"Uploaded {what}; {format_size(sent)} had to be sent.")
            return result
        except FileChangedError as error:
            changed = str(error)
        except OSError as error:
            cause = f"cannot read {error.filename or folder}: {error.strerror}"
            raise KfleetError(cause, f"Mend that, or list it in {KFLEETIGNORE}.") from None
    raise KfleetError(
        f"{folder / changed} keeps changing while it is uploaded",
        f"Stop what writes it, or list it in {KFLEETIGNORE}.",
    )


def _take_snapshot(
    session: Session, folder: Path, limits: Limits, check: Callable[[], None]
) -> Snapshot:
    selection = select_files(folder, limits, check)
    with session.progress("Reading", sum(file.size for file in selection.files)) as advance:

        def report(size: int) -> None:
            check()
            advance(size)

        return Snapshot(selection, report)


async def _send(session: Session, remote: Remote, snapshot: Snapshot) -> int:
    """Returns how many bytes it sent, before compression."""

    def body_of(batch: Sequence[str]) -> bytes:
        return join_batch((name, pack(snapshot.read_block(name))) for name in batch)

    async def send(advance: Callable[[int], None], batch: Sequence[str]) -> None:
        await remote.request("POST", BLOCK, body=await asyncio.to_thread(body_of, batch))
        advance(sum(snapshot.sizes[name] for name in batch))

    sent = tries = 0
    while True:
        missing = [(name, snapshot.sizes[name]) for name in await remote.missing([*snapshot.sizes])]
        total = sum(size for _, size in missing)
        with session.progress("Uploading", total) as advance:
            await all_in_order(partial(send, advance), batches(missing), AT_ONCE)
        sent, tries = sent + total, tries + 1
        try:
            await remote.request("POST", UPLOAD, body={"names": [snapshot.id]})
        except ApiError as error:
            if error.status == 422:
                raise usage_error(f"cannot upload {snapshot.folder}: {error.message}") from None
            # After a restart, the archive may have collected blocks that it held for this upload.
            if error.reason not in (BLOCKS_MISSING, DAMAGED) or tries == _TRIES:
                raise
        else:
            return sent


def _describe_left_out(left_out: Mapping[str, str | Rule]) -> Iterator[str]:
    """What an ignore file lists is not mentioned, since the user asked for that."""
    paths = defaultdict(list)
    for path, cause in sorted(left_out.items()):
        if isinstance(cause, str):
            paths[cause].append(path)
    for cause, listed in paths.items():
        advice = f" To send one, add a line such as !{listed[0]} to {KFLEETIGNORE}."
        yield f"Left out as {cause}: {some_of(listed)}." + advice * (cause == CREDENTIAL)
