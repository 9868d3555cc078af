"""Gives a job its upload at submission."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from dispatcher.api import keys
from dispatcher.api.objects import annotations_of
from dispatcher.api.reports.archive import UPLOAD
from dispatcher.api.trees.entries import is_id
from dispatcher.api.types import Container, MutableAnyJob
from kfleet.client.errors import usage_error
from kfleet.client.files.named_files import find_absences
from kfleet.client.session import Session

if TYPE_CHECKING:
    from kfleet.client.files.upload import Upload

_MOST_WARNINGS = 5


async def attach_upload(
    session: Session,
    job: MutableAnyJob,
    given: str | None,
    *,
    container: Container | None = None,
    command: Sequence[str] = (),
    script: str = "",
    dry_run: bool = False,
    warns: bool = True,
) -> None:
    """Uploads the folder, checks the command against it, and sets the job's annotation.

    `given` is the value of `--upload`. Without it, the annotation that a profile or a manifest has
    put on the job names the folder, or an earlier upload. An empty value means no upload.
    """

    def check(uploaded: "Upload | None") -> None:
        absences = list(find_absences(container or {}, command, uploaded, script))
        if fatal := next((absence for absence in absences if absence.is_fatal), None):
            raise usage_error(fatal.cause, fatal.next_step)
        for absence in absences[:_MOST_WARNINGS] if warns else ():
            session.notify(f"Warning: {absence.cause}. {absence.next_step}")

    metadata, stated = job["metadata"], str(annotations_of(job).get(keys.UPLOAD, ""))
    value = stated if given is None else given
    if not value:
        (metadata.get("annotations") or {}).pop(keys.UPLOAD, None)
        check(None)
        return

    # Imported late, so that a job with no files does not wait for these libraries.
    from kfleet.client.files.remote import Remote
    from kfleet.client.files.upload import upload

    namespace = metadata.get("namespace", "")
    if is_id(value):
        await Remote(session, namespace).get(UPLOAD, value)
    else:
        folder = Path(value).expanduser() if given else _within_working_directory(value)
        value = (
            await upload(session, folder, namespace=namespace, dry_run=dry_run, check=check)
        ).id
    metadata["annotations"] = {**annotations_of(job), keys.UPLOAD: value}


def _within_working_directory(value: str) -> Path:
    """Whoever wrote a profile or a manifest must not be able to send any folder of its user's."""
    if "\0" in value or not Path(value).resolve().is_relative_to(Path.cwd().resolve()):
        raise usage_error(
            f'the annotation {keys.UPLOAD} names "{value[:200]}", which is outside this folder',
            "If you mean to send it, give it with --upload.",
        )
    return Path(value)
