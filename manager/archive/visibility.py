"""Keeps from a namespace what an earlier namespace of the same name has left in the archive."""

from contextlib import suppress
from functools import partial

from dispatcher.api import keys
from dispatcher.api.formats.times import parse_time
from dispatcher.api.kinds import NAMESPACE
from dispatcher.api.objects import annotations_of, is_deleting
from manager.archive.context import Archive


def setup(archive: Archive) -> None:
    archive.store.visible_since = partial(_visible_since, archive)


async def _visible_since(archive: Archive, name: str) -> float:
    cluster = archive.process.cluster
    namespace = cluster.view.get(NAMESPACE, "", name)
    if namespace is None or is_deleting(namespace):
        # The cache may not have its successor yet.
        namespace = await cluster.client.get(NAMESPACE, "", name)
    if namespace is None:
        # Its RoleBindings have gone with it, so whoever asks has rights in the whole cluster.
        return 0.0
    created = parse_time(namespace["metadata"]["creationTimestamp"])
    with suppress(ValueError):
        return min(created, parse_time(annotations_of(namespace).get(keys.ARCHIVE_SINCE, "")))
    return created
