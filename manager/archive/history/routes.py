"""The history's part of the archive's API."""

import time
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import TypeVar

import orjson
from aiohttp import web
from sqlalchemy import Connection

from dispatcher.api.kinds import CONFIG_MAP, Kind
from dispatcher.api.objects import Json
from dispatcher.api.reports.archive import ARCHIVE_UNAVAILABLE
from dispatcher.api.reports.records import CHANNEL, RECORD, REPORT_PATH, USAGE, JobRecord
from dispatcher.kube.errors import ApiError
from manager.archive.context import Archive
from manager.archive.history import parameters
from manager.archive.history.access import Access
from manager.archive.history.database import job_queries
from manager.archive.history.database.connection import DatabaseError
from manager.archive.history.database.ledger import Ledger
from manager.archive.history.database.usage_queries import sum_usage
from manager.archive.history.job_watch import JobWatch
from manager.archive.history.notifications import Notifier
from manager.archive.history.reader import Reader
from manager.archive.history.writer import RefusedError, Writer
from manager.archive.routes import Call
from manager.recording.reports import read_report

_T = TypeVar("_T")
_IN_NAMESPACE = "/namespaces/{namespace}"
_ONE = _IN_NAMESPACE + "/records/{name}"
_PODS_PER_PAGE = 5000


class Routes:
    def __init__(
        self, archive: Archive, reader: Reader, writer: Writer, jobs: JobWatch, notifier: Notifier
    ) -> None:
        self._store = archive.store
        self._reader = reader
        self._writer = writer
        self._jobs = jobs
        self._notifier = notifier
        self._access = Access(archive.process.cluster.client)
        for scope in ("", _IN_NAMESPACE):
            archive.route("GET", f"{scope}/records", self._list, params=parameters.JOB_PARAMETERS)
            archive.route("GET", f"{scope}/usages", self._usage, params=parameters.USAGE_PARAMETERS)
        archive.route("GET", _ONE, self._get)
        archive.route("GET", f"{_ONE}/pods", self._pods, params=("continue",))
        archive.route("GET", f"{_ONE}/files", self._files)
        archive.route("GET", f"{_IN_NAMESPACE}/channels", self._channels, params=("to",))
        archive.route("POST", REPORT_PATH, self._report)

    async def _report(self, call: Call) -> web.Response:
        """Answers once the job is stored for good, as the manager then lets its Workload go."""
        sighting = read_report(orjson.loads(await call.request.read()))
        if sighting is None:
            raise ApiError(422, "Invalid", "this archive does not know that report or kind of job")
        seen = self._jobs.observe(sighting)
        try:
            self._reader.require_ready()
            await self._writer.commit(partial(Ledger.record, seen=seen))
        except DatabaseError as error:
            raise _unavailable(error) from None
        except RefusedError as error:
            raise ApiError(422, "Invalid", f"the job cannot be recorded: {error}") from None
        self._jobs.on_recorded(seen)
        return web.Response(status=204)

    async def _list(self, call: Call) -> web.Response:
        query = parameters.job_query(call.query, await self._visible(call))
        query = replace(query, visible_since=await self._visible_since(call, query.namespaces))
        with_manifests = parameters.switch(call.query, "manifests")

        def read(connection: Connection) -> bytes:
            page = job_queries.find_jobs(connection, query)
            items = [_object(job) for job in page.jobs]
            if with_manifests:
                manifests = job_queries.manifests_of(connection, page.ids)
                for job_id, item in zip(page.ids, items, strict=True):
                    item["manifest"] = manifests.get(job_id)
            return _list_of(RECORD, items, page.next)

        return await self._answer(read)

    async def _get(self, call: Call) -> web.Response:
        job_id, job = await self._find(call)

        def read(connection: Connection) -> bytes:
            attempts = [one.to_json() for one in job_queries.attempts_of(connection, job_id)]
            manifest = job_queries.manifests_of(connection, [job_id]).get(job_id)
            return orjson.dumps(_object(job) | {"runs": attempts, "manifest": manifest})

        return await self._answer(read)

    async def _pods(self, call: Call) -> web.Response:
        job_id, _ = await self._find(call)
        after = parameters.pod_position(call.query)
        limit = parameters.limit(call.query, _PODS_PER_PAGE, _PODS_PER_PAGE)

        def read(connection: Connection) -> bytes:
            pods, following = job_queries.pods_of(connection, job_id, limit, after)
            return _list_of(RECORD, [pod.to_json() for pod in pods], following)

        return await self._answer(read)

    async def _files(self, call: Call) -> web.Response:
        job_id, job = await self._find(call)
        await self._access.require(call.user, call.namespace, "get", CONFIG_MAP)
        files = await self._read(partial(job_queries.files_of, job_id=job_id))
        if files is None:
            raise ApiError(404, "NotFound", f"the archive has no script of job {job.name}")
        return web.Response(body=orjson.dumps(files), content_type="application/json")

    async def _usage(self, call: Call) -> web.Response:
        query = parameters.usage_query(call.query, await self._visible(call))
        query = replace(query, visible_since=await self._visible_since(call, query.namespaces))

        def read(connection: Connection) -> bytes:
            rows = sum_usage(connection, query, time.time())
            return _list_of(USAGE, [row.to_json() for row in rows], None)

        return await self._answer(read)

    async def _channels(self, call: Call) -> web.Response:
        await self._access.require(call.user, call.namespace)
        items = [
            {"to": name, "problem": self._notifier.problem_of(call.namespace, call.user.name, name)}
            for name in parameters.destinations(call.query)
        ]
        return web.Response(body=_list_of(CHANNEL, items, None), content_type="application/json")

    async def _visible(self, call: Call) -> list[str] | None:
        """The namespaces that the request covers and its user may see. None means all."""
        if call.namespace:
            await self._access.require(call.user, call.namespace)
            return [call.namespace]
        if await self._access.allows(call.user, ""):
            return None
        return await self._access.among(call.user, await self._read(job_queries.list_namespaces))

    async def _visible_since(self, call: Call, names: Collection[str] | None) -> dict[str, float]:
        """Whoever may list Jobs in the whole cluster sees earlier namespaces' records too."""
        if not names or await self._access.allows(call.user, ""):
            return {}
        return {name: await self._store.visible_since(name) for name in names}

    async def _find(self, call: Call) -> tuple[int, JobRecord]:
        await self._access.require(call.user, call.namespace)
        uid = call.path["name"]
        found = await self._read(partial(job_queries.get_job, namespace=call.namespace, uid=uid))
        since = await self._visible_since(call, [call.namespace])
        if found is None or found[1].submitted < since.get(call.namespace, 0.0):
            raise ApiError(404, "NotFound", f"the history has no job with the UID {uid}")
        return found

    async def _read(self, query: Callable[[Connection], _T]) -> _T:
        try:
            return await self._reader.read(query)
        except DatabaseError as error:
            raise _unavailable(error) from None

    async def _answer(self, read: Callable[[Connection], bytes]) -> web.Response:
        return web.Response(body=await self._read(read), content_type="application/json")


def _unavailable(_: DatabaseError) -> ApiError:
    """The cause is for the log alone, since it may name the database's address."""
    message = "the archive cannot use the history's database; the archive's log has the cause"
    return ApiError(503, ARCHIVE_UNAVAILABLE, message)


def _object(job: JobRecord) -> Json:
    metadata = {"namespace": job.namespace, "name": job.uid}
    return {"apiVersion": RECORD.api_version, "kind": RECORD.name, "metadata": metadata} | {
        "job": job.to_json()
    }


def _list_of(kind: Kind, items: list[Json], following: tuple[float, int | str] | None) -> bytes:
    metadata = {"continue": f"{following[0]}:{following[1]}"} if following else {}
    header = {"apiVersion": kind.api_version, "kind": f"{kind.name}List", "metadata": metadata}
    return orjson.dumps(header | {"items": items})
