"""Parses what the sidecar says of the files in a folder. A pod may say anything."""

import re
import stat
from collections.abc import AsyncIterable
from dataclasses import dataclass, field
from typing import NamedTuple

from dispatcher.api.trees import Limits, TreeError, check_path
from dispatcher.kube.errors import ApiError

# No path has two slashes in a row, so they begin a record even if a name has a line break.
_SEPARATOR = b"\n//"
_RECORD = re.compile(
    rb"([0-9a-f]{1,4}) (\d{1,19}) (\d{1,20}) (-?\d{1,19}) (-?\d{1,19}) (.+)", re.DOTALL
)
_LONGEST_RECORD = 8192
_BYTES_PER_FILE = 512


class Stat(NamedTuple):
    """Times are in whole seconds, as busybox gives no finer ones."""

    mode: int
    size: int
    inode: int
    modified: int
    changed: int

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)


@dataclass(slots=True)
class Listing:
    time: int = 0
    """The pod's clock just before the listing began."""
    found: dict[str, Stat] = field(default_factory=dict)
    """By path, without any `.` in it. The folder itself has the empty path."""

    @property
    def is_settled(self) -> bool:
        """Whether any later write would show in a later listing, although times are coarse."""
        return all(entry.changed < self.time for entry in self.found.values())


async def read_listing(chunks: AsyncIterable[bytes], limits: Limits) -> Listing:
    """Raises ApiError as soon as there is more than could be stored. No output lists nothing."""
    listing, rest, has_time = Listing(), b"", False
    room = (1 << 20) + limits.files * _BYTES_PER_FILE

    def add(record: bytes) -> None:
        nonlocal has_time
        if has_time:
            path, entry = _parse(record)
            listing.found[path] = entry
        elif record.isdigit() and len(record) < 20:
            listing.time, has_time = int(record), True
        else:
            raise _malformed()

    async for chunk in chunks:
        *records, rest = (rest + chunk).split(_SEPARATOR)
        for record in records:
            add(record)
        room -= len(chunk)
        if len(rest) > _LONGEST_RECORD:
            raise _malformed()
        if room < 0 or len(listing.found) > 2 * limits.files + 1:
            message = f"there are more than {limits.files:,} files, or their paths are too long"
            raise ApiError(422, "Invalid", message)
    if rest:
        add(rest.removesuffix(b"\n"))
    return listing


def plain_path(name: str) -> str:
    return "/".join(part for part in name.split("/") if part not in ("", "."))


def _parse(record: bytes) -> tuple[str, Stat]:
    fields = _RECORD.fullmatch(record)
    if fields is None:
        raise _malformed()
    mode, size, inode, modified, changed, name = fields.groups()
    path = plain_path(name.decode(errors="surrogateescape"))
    try:
        if path:
            check_path(path)
    except TreeError as error:
        raise ApiError(422, "Invalid", str(error)) from None
    return path, Stat(int(mode, 16), int(size), int(inode), int(modified), int(changed))


def _malformed() -> ApiError:
    return ApiError(0, "Malformed", "the pod's list of its files is malformed")
