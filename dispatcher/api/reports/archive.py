"""The archive's part of the aggregated API, and how the manager finds the archive."""

from dataclasses import dataclass

from dispatcher.api.kinds import Kind
from dispatcher.api.reports.records import CHANNEL, RECORD, USAGE
from dispatcher.api.reports.runs import GROUP, VERSION

ROOT = f"/apis/{GROUP}/{VERSION}"

BLOCK = Kind(GROUP, VERSION, "Block", "blocks", True)
"""Content, by its hash. Whoever may read a namespace's blocks may read all of its files."""
UPLOAD = Kind(GROUP, VERSION, "Upload", "uploads", True)
"""A folder that was uploaded, by its tree's ID."""
OUTPUT = Kind(GROUP, VERSION, "Output", "outputs", True)
"""The outputs and checkpoints of a job, by its name, number or UID."""

OUTPUTS = "outputs"
CHECKPOINT = "checkpoint"
"""The roles in which a job's task has a tree."""

MAX_NAMES = 2000
"""The most blocks that one request may ask about."""
MAX_TASKS = 100
"""The most tasks whose trees one request may ask for."""

ARCHIVE_SECRET = "kfleet-archive"
"""Where the leading archive publishes its address, its certificate and a token for the manager."""
CALLER_HEADER = "X-Kfleet-Caller"
"""The user for whom the manager calls the archive, as JSON."""

# The reasons of errors.
ARCHIVE_UNAVAILABLE = "ArchiveUnavailable"
NO_ARCHIVE = "NoArchive"
STORE_UNAVAILABLE = "StoreUnavailable"
QUOTA_EXCEEDED = "QuotaExceeded"
DISK_FULL = "DiskFull"
DAMAGED = "Damaged"
BLOCKS_MISSING = "BlocksMissing"


@dataclass(frozen=True, slots=True)
class ArchiveResource:
    kind: Kind
    verbs: tuple[str, ...]
    subresource: str = ""


RESOURCES = [
    ArchiveResource(BLOCK, ("create", "list")),
    ArchiveResource(UPLOAD, ("create", "delete", "get", "list")),
    ArchiveResource(OUTPUT, ("delete", "get", "list")),
    ArchiveResource(RECORD, ("get", "list")),
    ArchiveResource(RECORD, ("get",), "files"),
    ArchiveResource(RECORD, ("get",), "pods"),
    ArchiveResource(CHANNEL, ("list",)),
    ArchiveResource(USAGE, ("list",)),
]
"""The manager forwards users' requests for these to the archive, and no others."""


@dataclass(frozen=True, slots=True)
class Caller:
    """A user, as the API server has authenticated them. The manager itself has no name."""

    name: str = ""
    groups: tuple[str, ...] = ()
    extra: tuple[tuple[str, str], ...] = ()
    """Pairs of a key and one of its values."""
