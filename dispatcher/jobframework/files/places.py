"""Works out on which volumes a container's outputs or checkpoint lie."""

import posixpath
from collections.abc import Iterable, Sequence

from dispatcher.api.metadata.files import WORK_FOLDER, is_within
from dispatcher.api.types import VolumeMount
from dispatcher.jobframework.files.plan import Place

_SYSTEM_FOLDERS = ("/bin", "/etc", "/lib", "/lib64", "/opt", "/sbin", "/usr", "/usr/local", "/var")


class FilesError(ValueError):
    """The job cannot have the files that it asks for. The message says why."""


def mount_path(mount: VolumeMount) -> str:
    return posixpath.normpath("/" + mount["mountPath"].lstrip("/"))


def mount_holding(mounts: Iterable[VolumeMount], path: str) -> VolumeMount | None:
    holding = (mount for mount in mounts if is_within(path, mount_path(mount)))
    return max(holding, key=lambda mount: len(mount_path(mount)), default=None)


def outermost(paths: Iterable[str]) -> list[str]:
    """Leaves out each path that lies within another."""
    kept: list[str] = []
    for path in sorted(set(paths), key=lambda path: (path != ".", path)):
        if not any(is_within(path, outer) or (outer == "." and path[0] != "/") for outer in kept):
            kept.append(path)
    return kept


def folders_to_mount(mounts: Sequence[VolumeMount], paths: Iterable[str]) -> list[str]:
    """Returns the absolute paths that are on no volume, where no other container could see them."""
    absolute = (path for path in paths if path.startswith("/"))
    needed = outermost(path for path in absolute if mount_holding(mounts, path) is None)
    for path in needed:
        if path in _SYSTEM_FOLDERS:
            raise FilesError(f"{path} would be hidden by an empty volume; name a folder within it")
    return needed


def places_of(mounts: Sequence[VolumeMount], paths: Iterable[str]) -> tuple[Place, ...]:
    """Groups the paths by volume. Every absolute path must be on one of `mounts`."""
    groups: dict[tuple[str, str], list[str]] = {}
    for path in outermost(paths):
        if mount := mount_holding(mounts, path) if path.startswith("/") else None:
            folder = mount_path(mount)
            groups.setdefault((folder, folder[1:]), []).append(posixpath.relpath(path, folder))
        else:
            groups.setdefault((WORK_FOLDER, ""), []).append(path)
    places = tuple(Place(*where, tuple(names)) for where, names in groups.items())
    stored = [place.stored_path(name) or "." for place in places for name in place.names]
    if len(outermost(stored)) < len(stored):
        clash = next(
            path for path in stored if stored.count(path) > 1 or path not in outermost(stored)
        )
        raise FilesError(
            f"an absolute and a relative path would both be stored as {clash}; use one kind of path"
        )
    return places
