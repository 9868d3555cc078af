"""Garbage collection in one namespace: expires jobs and uploads, then deletes unused blocks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import structlog

from dispatcher.api.reports.archive import DAMAGED
from dispatcher.api.trees import TreeError
from dispatcher.api.trees.listing import UnknownVersionError, listed_blocks
from dispatcher.kube.errors import ApiError
from dispatcher.tasks import all_in_order
from manager.archive.store.backend import Listed
from manager.archive.store.jobs import read_tree_ref
from manager.archive.store.space import Space, unit_of

RESUME_SECONDS = 86_400.0
"""Unless room is short, a block that no tree uses stays this long, for a transfer to resume."""

_log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class Needed:
    """What the unfinished jobs of a namespace need."""

    jobs: set[str] = field(default_factory=set)
    """By UID."""
    uploads: set[str] = field(default_factory=set)

    def units(self) -> set[str]:
        return self.jobs | {f"uploads/{tree}" for tree in self.uploads}


def last_written(objects: Sequence[Listed]) -> dict[str, float]:
    """For each job and upload, when any of its objects was last written."""
    latest: dict[str, float] = defaultdict(float)
    for found in objects:
        if not found.key.startswith("blocks/"):
            unit = unit_of(found.key)
            latest[unit] = max(latest[unit], found.modified)
    return latest


async def collect(
    space: Space, needed: Needed, expired_before: float, unused_before: float
) -> dict[str, float]:
    """Makes one pass. Returns `last_written` of what there was."""
    with space.collecting():
        objects = await space.inventory()
        latest, spared = last_written(objects), needed.units()
        expired = {unit for unit, time in latest.items() if time < expired_before} - spared
        blocks = [found for found in objects if found.key.startswith("blocks/")]
        others = [found for found in objects if not found.key.startswith("blocks/")]
        deleted = await space.delete_unless_held(
            [found for found in others if unit_of(found.key) in expired]
        )
        if candidates := [found for found in blocks if found.modified < unused_before]:
            refs = [found.key for found in others if _is_ref(found.key)]
            in_use = await _Marker(space).mark([key for key in refs if key not in deleted])
            await space.delete_unless_held(
                [found for found in candidates if unit_of(found.key) not in in_use]
            )
    return latest


def _is_ref(key: str) -> bool:
    parts = key.split("/")
    return parts[0] == "uploads" or (parts[0] == "jobs" and parts[2:3] == ["trees"])


class _Marker:
    """Finds the blocks in use. It fails if the store cannot be read, and nothing is deleted."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._content: set[str] = set()
        # Kept apart, since a user's file may have the very bytes of another tree's root or listing.
        self._roots: set[str] = set()
        self._listings: set[str] = set()

    async def mark(self, refs: Sequence[str]) -> set[str]:
        await all_in_order(self._mark_tree, refs, 8)
        return self._content | self._roots | self._listings

    async def _mark_tree(self, key: str) -> None:
        try:
            ref = await read_tree_ref(self._space, key)
            if ref is None or ref.tree in self._roots:
                return
            self._roots.add(ref.tree)
            listings = await self._space.listings(ref.tree)
        except (ApiError, TreeError) as error:
            self._pass_over(key, error)
            return
        for listing in listings:
            if listing not in self._listings:
                self._listings.add(listing)
                try:
                    blocks = listed_blocks(await self._space.block(listing))
                except (ApiError, TreeError) as error:
                    self._pass_over(key, error)
                else:
                    self._content |= blocks

    def _pass_over(self, key: str, error: ApiError | TreeError) -> None:
        """What is lost for good must not stop the collection of everything else."""
        if isinstance(error, UnknownVersionError):
            raise ApiError(500, "InternalError", f"cannot read {key}: {error}")
        if isinstance(error, ApiError) and not (error.is_absent or error.reason == DAMAGED):
            raise error
        namespace = self._space.namespace
        _log.warning("a stored tree is damaged", namespace=namespace, key=key, cause=str(error))
