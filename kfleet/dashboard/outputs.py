"""Lists a job's output files for the page, and passes one on to the browser as a download."""

from collections.abc import AsyncIterator
from urllib.parse import quote

from aiohttp import web

from dispatcher.api.objects import Json, annotations_of
from dispatcher.api.reports.archive import OUTPUTS
from dispatcher.api.trees import FILE, Entry, TreeError
from dispatcher.api.trees.blocks import unpack
from dispatcher.api.types import HasMetadata
from dispatcher.kube.errors import ApiError
from kfleet.client.errors import KfleetError
from kfleet.client.files.download import NothingStoredError, StoredJob, list_stored
from kfleet.client.files.remote import Remote
from kfleet.client.hints import hint
from kfleet.client.session import Session

MAX_LINKS = 200


def has_outputs(job: HasMetadata) -> bool:
    """Whether the job asks for outputs, by their paths or as whatever its script has changed."""
    return any(key.endswith(OUTPUTS) for key in annotations_of(job))


def _job_of(request: web.Request) -> StoredJob:
    namespace, name, uid = (request.query.get(key, "") for key in ("namespace", "name", "uid"))
    if not (namespace and uid):
        raise web.HTTPBadRequest(text="Name a job by its namespace and its UID.\n")
    return StoredJob(namespace, name, uid)


async def list_outputs(session: Session, request: web.Request) -> Json:
    job = _job_of(request)
    try:
        listed = await list_stored(session, job)
    except NothingStoredError:
        listed = []
    files = [
        {"task": stored.task, "path": _shown(entry.path), "size": entry.size}
        for stored in listed
        for entry in stored.entries
        if entry.type == FILE
    ]
    command = hint("download", f"{job.name}@{job.uid[:8]}", namespace=job.namespace)
    return {"files": files[:MAX_LINKS], "total": len(files), "command": command}


async def send_output(session: Session, request: web.Request) -> web.StreamResponse:
    """The file is never shown, as a job's HTML would otherwise run with the page's token."""
    job, task, path = _job_of(request), request.query.get("task", ""), request.query.get("path", "")
    try:
        listed = await list_stored(session, job, tasks=[task] if task else ())
    except (ApiError, KfleetError) as error:
        raise web.HTTPNotFound(text=f"{error}\n") from None
    entries = (entry for stored in listed if stored.task == task for entry in stored.entries)
    entry = next((one for one in entries if one.type == FILE and _shown(one.path) == path), None)
    if entry is None:
        raise web.HTTPNotFound(text="The job has no such file.\n")
    name = quote(path.rpartition("/")[2], safe="")
    response = web.StreamResponse(
        headers={"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
    )
    response.content_type, response.content_length = "application/octet-stream", entry.size
    await response.prepare(request)
    try:
        async for data in _content(Remote(session, job.namespace), entry):
            await response.write(data)
    except (ApiError, KfleetError, TreeError) as error:
        # With fewer bytes than were announced, the browser reports that the download has failed.
        session.notify(f"The download of {path} has failed: {error}")
        response.force_close()
    return response


async def _content(remote: Remote, entry: Entry) -> AsyncIterator[bytes]:
    for block, offset, size, _ in entry.pieces():
        async for [(_, packed)] in remote.fetch([block]):
            yield unpack(block, packed)[offset : offset + size]


def _shown(path: str) -> str:
    """A name that is not UTF-8 has surrogates, which JSON and addresses cannot hold."""
    return path.encode(errors="backslashreplace").decode()
