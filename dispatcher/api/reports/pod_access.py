"""What the manager and the command agree on about reaching into a job's pods."""

import posixpath
from typing import Literal, TypeAlias, get_args

from dispatcher.api.kinds import Kind
from dispatcher.api.objects import Json, ReadOnlyJson
from dispatcher.api.reports.runs import GROUP, VERSION

RUN_FILES = Kind(GROUP, VERSION, "RunFiles", "runfiles", True)
"""The files in a job's containers. Its subresource `exec` runs only the commands of `file_command`.

It is no subresource of `runs`, because an API server lets a request last longer than a minute only
under a few names, and `runs/exec` grants more.
"""
POD_METRICS: Kind[Json] = Kind("metrics.k8s.io", "v1beta1", "PodMetrics", "pods", True)

WITHHELD = "Withheld"
"""The reason of a refusal by a worker's administrator."""
ATTENDED_SECONDS = 120.0
"""An interactive job is cancelled when its client has given no sign of life for this long."""

FileAction: TypeAlias = Literal["read", "write", "is-folder"]
FILE_ACTIONS: dict[str, FileAction] = {action: action for action in get_args(FileAction)}


def split_path(path: str) -> tuple[str, str]:
    """Splits a path into a folder and a name in it. The name is `.` if the path ends in none."""
    path = posixpath.normpath(path)
    folder, name = posixpath.split(path)
    return (path, ".") if name in ("", ".", "..") else (folder or ".", name)


def file_command(action: FileAction, path: str) -> list[str]:
    """The command that reads a path as a tar archive, unpacks one into it, or tests it."""
    # With a leading ./, no name can be taken for an option.
    path = posixpath.join(".", path)
    if action == "read":
        folder, name = split_path(path)
        return ["tar", "-cf", "-", "-C", posixpath.join(".", folder), f"./{name}"]
    return ["tar", "-xmof", "-", "-C", path] if action == "write" else ["test", "-d", path]


def summarize_usage(metrics: ReadOnlyJson) -> Json:
    """The part of a PodMetrics object that users see."""
    containers = [
        {"name": container.get("name", ""), "usage": container.get("usage") or {}}
        for container in metrics.get("containers") or ()
    ]
    return {"name": metrics["metadata"]["name"], "containers": containers}
