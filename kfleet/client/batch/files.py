"""The files of a batch job: its paths under `--upload`, and putting its results back."""

import posixpath
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from dispatcher.api import keys
from dispatcher.api.metadata.files import WORK_FOLDER
from dispatcher.api.objects import annotations_of, key_of
from dispatcher.api.trees.entries import is_id
from dispatcher.api.types import Job
from kfleet.client.batch.arguments import Setting, Settings
from kfleet.client.jobs.summary import summarize
from kfleet.client.session import Session

if TYPE_CHECKING:
    from kfleet.client.files.download import Downloaded

_PATH_OPTIONS = ("chdir", "output", "error", "input")


def uploaded_folder(settings: Settings, job: Job, directory: str) -> Path | None:
    """The local folder for which the job's working directory will stand, before it is uploaded."""
    named = settings.get("upload", annotations_of(job).get(keys.UPLOAD, ""))
    if not named:
        return None
    return Path(directory) if is_id(named) else Path(directory, Path(named).expanduser())


def with_paths_in_pod(settings: Settings, folder: Path) -> Settings:
    """Rewrites each absolute path into the folder, as in `-o $PWD/%j.out`, for the pod."""

    def moved(setting: Setting) -> Setting:
        path = Path(posixpath.normpath(setting.text))
        if setting.option.name in _PATH_OPTIONS and path.is_absolute():
            for root in (Path(posixpath.normpath(folder)), folder.resolve()):
                if path.is_relative_to(root):
                    inside = posixpath.join(WORK_FOLDER, path.relative_to(root))
                    return replace(setting, text=posixpath.normpath(inside))
        return setting

    return Settings(map(moved, settings.all))


async def put_back(session: Session, job: Job, folder: Path) -> "Downloaded":
    """Writes an ended job's outputs into its folder, but spares what has changed there since."""
    from kfleet.client.files.download import download
    from kfleet.client.files.remote import read_tree

    uploaded = await read_tree(session, key_of(job)[0], annotations_of(job)[keys.UPLOAD])
    return await download(session, summarize(job, None), folder, merge_tasks=True, base=uploaded)
