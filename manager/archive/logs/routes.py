"""Serves a job's stored pods and logs to the manager, which has checked the user's rights."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import AsyncExitStack, aclosing

from aiohttp import web

from dispatcher.api.formats.log_lines import LogLines, time_of
from dispatcher.api.formats.times import parse_time
from dispatcher.api.kinds import JOB
from dispatcher.api.objects import Json, uid_of
from dispatcher.api.reports.runs import MAX_PODS, WORKER_UNAVAILABLE
from dispatcher.integrations.tasks import failed_indexes
from dispatcher.kube.errors import ApiError
from manager.apiserver.requests import LOG_OPTIONS, not_found
from manager.apiserver.streams import relay
from manager.archive.context import Archive
from manager.archive.logs.catalog import Catalog, as_gone
from manager.archive.logs.collector import Collector
from manager.archive.logs.container_recorder import END_MISSING, ContainerRecorder
from manager.archive.logs.pod_state import PodState
from manager.archive.logs.reading import LogReading, find_start
from manager.archive.logs.storage import PodKey, StoredPod, hash_name, remark_line
from manager.archive.routes import Call, json_response
from manager.archive.store import JobRef

_JOB = "/namespaces/{namespace}/logs/{uid}"
_KEPT = {"kept": True}
_BRIEF_OUTAGE = 1.0

_Chunks = AsyncGenerator[bytes, None]


class LogRoutes:
    """A 404 for a log tells the manager to ask the worker instead."""

    def __init__(self, archive: Archive, catalog: Catalog, collector: Collector) -> None:
        self._archive = archive
        self._catalog = catalog
        self._collector = collector

    def register(self) -> None:
        self._archive.route("GET", _JOB, self._pods, params=("name", "attempt", "index"))
        options = ("attempt", "pod", "podUID", *LOG_OPTIONS)
        self._archive.route("GET", f"{_JOB}/log", self._log, params=options)

    async def _pods(self, call: Call) -> web.Response:
        """Answers with the pods of the given attempt, or else of the last that had any."""
        job = _job_of(call)
        keys = await self._keys(job)
        attempt = int(call.query.get("attempt") or max((key.attempt for key in keys), default=0))
        index = int(call.query["index"]) if "index" in call.query else None
        keys = [key for key in keys if key.attempt == attempt and index in (None, key.task)]
        if len(keys) > MAX_PODS:
            live = self._archive.process.cluster.view.get(JOB, job.namespace, call.query["name"])
            failed = failed_indexes(live) if live and uid_of(live) == job.uid else set()
            keys.sort(key=lambda key: (key.task not in failed, key.task or 0))
        pods = list((await self._summaries(job, keys[:MAX_PODS])).values())
        return json_response({"attempt": attempt, "pods": pods, "count": len(keys)})

    async def _log(self, call: Call) -> web.StreamResponse:
        job, query = _job_of(call), call.query
        key, summary = await self._find_pod(job, call)
        container = query.get("container") or summary["defaultContainer"]
        recorder = self._collector.recorders_of(job).get(key)
        copier = recorder.containers.get(container) if recorder else None
        async with AsyncExitStack() as stack:
            if recorder and copier and container in recorder.pod.runs:
                stored = await stack.enter_async_context(recorder.pod.opened())
                if query.get("follow") == "true":
                    stack.enter_context(copier.followed())
                problem = await copier.catch_up(log := stored.log(container))
                if not log.state.is_whole and (copier.cannot_store or (problem and not log.size)):
                    raise not_found(f"the archive lacks the log: {problem}")
                ending = problem and f"Later lines cannot be shown at present: {problem}."
            else:
                stored, ending = await self._read_ended(job, key, container)
                copier = None
            lines = int(query["tailLines"]) if "tailLines" in query else None
            since = parse_time(query["sinceTime"]) if "sinceTime" in query else None
            reading = LogReading(
                stored, container, await find_start(stored, container, lines, since)
            )
            if recorder and copier and query.get("follow") == "true":
                _refuse_if_stuck(copier, stored, container, since)
                chunks = _follow(reading, recorder.pod, copier, stored, container)
            else:
                chunks = _read(reading, ending)
            if query.get("timestamps") != "true":
                chunks = _without_timestamps(await stack.enter_async_context(aclosing(chunks)))
            return await relay(call.request, await stack.enter_async_context(aclosing(chunks)))

    async def _read_ended(self, job: JobRef, key: PodKey, container: str) -> tuple[StoredPod, str]:
        """Reads a record that nothing is added to. Returns it with a remark for its end, if any."""
        stored = await StoredPod.read(self._catalog.store, job, key)
        if stored is None or container not in stored.logs:
            raise not_found(f"the archive has no log of container {container}")
        if stored.is_closed or stored.logs[container].state.is_whole:
            return stored, ""
        if not self._collector.may_be_unrecorded(stored.worker, key.uid):
            return stored, f"{END_MISSING}: the pod was removed before it could be read."
        if stored.worker and self._archive.workers.health(stored.worker).state == "lost":
            return stored, f"Later lines cannot be shown: worker {stored.worker} is inactive."
        raise not_found("the archive has not found the pod again since it started")

    async def _keys(self, job: JobRef) -> list[PodKey]:
        if await self._archive.store.hides_job(job.namespace, job.uid):
            return []
        recorded = self._collector.recorders_of(job).items()
        started = [key for key, recorder in recorded if recorder.pod.runs]
        return list(dict.fromkeys([*started, *await self._catalog.keys(job)]))

    async def _summaries(self, job: JobRef, keys: list[PodKey]) -> dict[PodKey, Json]:
        """The summary of a pod that is known to be gone has `kept`."""
        recorders = self._collector.recorders_of(job)
        found = {}
        for key in keys:
            if recorder := recorders.get(key):
                pod = recorder.pod
                found[key] = (
                    pod.summary | {"worker": pod.source.name} | (_KEPT if pod.is_gone else {})
                )
        stored = await self._catalog.summaries(job, (key for key in keys if key not in found))
        for key, summary in stored.items():
            is_gone = not self._collector.may_be_unrecorded(summary["worker"], key.uid)
            found[key] = as_gone(summary) | _KEPT if is_gone else summary
        return found

    async def _find_pod(self, job: JobRef, call: Call) -> tuple[PodKey, Json]:
        """Some operators give a replacement the same name. The newest pod is then meant."""
        name, attempt = call.query.get("pod", ""), int(call.query.get("attempt") or 0)
        hashed, uid = hash_name(name), call.query.get("podUID")
        keys = [
            key
            for key in await self._keys(job)
            if key.name_hash == hashed and uid in (None, key.uid) and attempt in (0, key.attempt)
        ]
        if not (found := await self._summaries(job, keys)):
            raise not_found(f"the archive has no log of pod {name}")
        return max(found.items(), key=lambda item: (item[0].attempt, item[1]["created"]))


def _job_of(call: Call) -> JobRef:
    """Enough of a reference for reading."""
    return JobRef(call.namespace, "", call.path["uid"])


def _refuse_if_stuck(
    copier: ContainerRecorder, stored: StoredPod, container: str, since: float | None
) -> None:
    """Tells a follower that has every stored line why there are no more."""
    newest = time_of(f"{stored.logs[container].state.cursor.last} ".encode())
    if copier.problem and since is not None and newest is not None and since >= newest:
        raise ApiError(503, WORKER_UNAVAILABLE, copier.problem.message)


async def _read(reading: LogReading, ending: str) -> _Chunks:
    async with aclosing(reading.more()) as chunks:
        async for chunk in chunks:
            yield chunk
    if ending:
        yield reading.remark(ending)


async def _follow(
    reading: LogReading, pod: PodState, copier: ContainerRecorder, stored: StoredPod, container: str
) -> _Chunks:
    """Ends when the container's run does. It fails, as a kubelet's stream would, in an outage."""
    log = stored.logs[container]

    def has_news() -> bool:
        return reading.offset < log.size or log.state.is_whole or copier.is_finished

    while True:
        async with aclosing(reading.more()) as chunks:
            async for chunk in chunks:
                yield chunk
        if reading.offset == log.size and has_news():
            return
        await pod.until(lambda: has_news() or copier.problem)
        if not await pod.until(lambda: has_news() or not copier.problem, _BRIEF_OUTAGE):
            raise ApiError(503, WORKER_UNAVAILABLE, "the log cannot be read at present")


async def _without_timestamps(chunks: AsyncIterator[bytes]) -> _Chunks:
    output: list[bytes] = []
    lines = LogLines(output.append, tell_remark=lambda text: output.append(remark_line(text)))
    lines.begin_stream(0.0, is_exact=True)
    async for chunk in chunks:
        lines.feed(chunk)
        lines.pause()
        if output:
            yield b"".join(output)
            output.clear()
