"""Reads one attempt's pods, Events and logs from its worker, or from its saved log tail.

An array that is spread over workers has no attempts of its own, and stands for all of its chunks.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from aiohttp import web

from dispatcher.api import keys
from dispatcher.api.arrays.ledger import is_spread
from dispatcher.api.kinds import EVENT, JOB, POD
from dispatcher.api.objects import Json, key_of, uid_of
from dispatcher.api.reports.deleted_pods import read_deleted_pods
from dispatcher.api.reports.runs import (
    MAX_EVENTS,
    MAX_PODS,
    RUN,
    latest_events,
    most_telling,
    summarize_pod,
)
from dispatcher.api.store import ClusterView
from dispatcher.api.types import AnyJob
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.pods import index_label, selector_text
from dispatcher.kube.client import Client, path_of
from dispatcher.kube.errors import ApiError
from dispatcher.server.process import Process
from manager.apiserver import tail_store
from manager.apiserver.attempts import Attempt, find_attempt
from manager.apiserver.requests import (
    LOG_OPTIONS,
    bad_request,
    not_found,
    worker_errors,
    worker_unavailable,
)
from manager.apiserver.spread_runs import attempts_of_pod, chunk_attempts, least_ready_chunk
from manager.apiserver.streams import relay
from manager.apiserver.tail_store import Tail
from manager.clusters.registry import Workers

Query = dict[str, str]

_PODS_WITH_EVENTS = 5


@dataclass(frozen=True, slots=True)
class _Subject:
    """The job and the attempt that a request is about."""

    job_kind: JobKind
    job: AnyJob
    attempt: Attempt | None
    tail: Tail | None

    @property
    def namespace(self) -> str:
        return key_of(self.job)[0]

    def answer(self, **fields: object) -> Json:
        attempt = self.attempt
        return {
            "apiVersion": RUN.api_version,
            "kind": RUN.name,
            "metadata": {"namespace": self.namespace, "name": key_of(self.job)[1]},
            "attempt": attempt.number if attempt else 0,
            "worker": attempt.worker if attempt else "",
            **fields,
        }


@dataclass(frozen=True, slots=True)
class _Choice:
    """Which of the pods a request asks for."""

    index: int | None = None
    failed_from: int | None = None
    """If set, only the failed pods from this index on. That lets a client read all of them."""

    @staticmethod
    def of(query: Query) -> "_Choice":
        return _Choice(*(int(query[n]) if n in query else None for n in ("index", "failedFrom")))

    def matches(self, pod: Json) -> bool:
        start = self.failed_from
        is_failure = start is None or (pod["phase"] == "Failed" and (pod["index"] or 0) >= start)
        return is_failure and self.index in (None, pod["index"])


class Runs:
    """The handlers of the `runs` resource and its subresources."""

    def __init__(self, process: Process, workers: Workers, job_kinds: Sequence[JobKind]) -> None:
        self._view = process.cluster.view
        self._namespace = process.namespace
        self._workers = workers
        self._job_kinds = {job_kind.kind.name: job_kind for job_kind in job_kinds}

    async def pods(self, query: Query) -> Json:
        subject, choice = self._find(query), _Choice.of(query)
        if is_spread(subject.job):
            return await self._pods_of_chunks(subject, choice)
        attempt, tail = subject.attempt, subject.tail
        pods: list[Json] = []
        count = 0
        if attempt and (attempt.is_current or tail is None):
            pods, count = await self._live_pods(subject, attempt, choice)
        if tail and not pods:
            kept = list(filter(choice.matches, tail.pods))
            return subject.answer(pods=kept, omittedPods=0, kept=True)
        remote = self._remote_job(subject)
        deleted = list(map(asdict, read_deleted_pods(remote))) if remote else []
        omitted = count - len(pods)
        return subject.answer(pods=pods, omittedPods=omitted, deletedPods=deleted, kept=False)

    async def _pods_of_chunks(self, subject: _Subject, choice: _Choice) -> Json:
        """Asks each of the array's workers once. One that fails is named, and left out."""
        attempts = chunk_attempts(self._view, subject.job, choice.index)
        on_each = {attempt.worker: attempt for attempt in attempts}
        pods, unreachable, count = list[Json](), [], 0

        async def ask(attempt: Attempt) -> None:
            nonlocal count
            try:
                found, in_all = await self._live_pods(subject, attempt, choice)
            except ApiError as error:
                unreachable.append(error.message)
                return
            pods.extend(pod | {"worker": attempt.worker} for pod in found)
            count += in_all

        await asyncio.gather(*map(ask, on_each.values()))
        shown = {pod["index"] for pod in pods}
        for attempt in attempts:
            tail = None if attempt.is_current else self._tail_of(subject.job, attempt)
            for pod in filter(choice.matches, tail.pods if tail else ()):
                if pod["index"] not in shown:
                    shown.add(pod["index"])
                    pods.append(pod | {"worker": attempt.worker, "kept": True})
                    count += 1
        pods = most_telling(pods, MAX_PODS)
        omitted = count - len(pods)
        return subject.answer(pods=pods, omittedPods=omitted, kept=False, unreachable=unreachable)

    async def events(self, query: Query) -> Json:
        """The Events of the remote job and of a few of its pods, failing pods first."""
        subject = self._find(query)
        if is_spread(subject.job):
            subject = replace(subject, attempt=least_ready_chunk(subject.job))
        attempt, namespace = subject.attempt, subject.namespace
        if attempt is None:
            return subject.answer(events=[])
        pods, _ = await self._live_pods(subject, attempt, _Choice())
        uids = [pod["uid"] for pod in most_telling(pods, _PODS_WITH_EVENTS)]
        if remote := self._remote_job(subject):
            uids.append(uid_of(remote))
        client, events = self._client(attempt), []
        with worker_errors(attempt.worker):
            for uid in uids:
                found = await client.list(EVENT, namespace, fields=f"involvedObject.uid={uid}")
                events += latest_events(found, {uid})
        return subject.answer(events=sorted(events, key=lambda event: event["time"])[-MAX_EVENTS:])

    async def log(self, request: web.Request, query: Query) -> web.StreamResponse:
        subject = self._find(query)
        if not (name := query.get("pod", "")):
            raise bad_request("name a pod of the job with the parameter pod")
        if is_spread(subject.job):
            subject = self._chunk_with_pod(subject, name)
        attempt = subject.attempt
        if attempt and (attempt.is_current or subject.tail is None):
            client = self._client(attempt)
            options = {option: query[option] for option in LOG_OPTIONS if option in query}
            path = path_of(POD, subject.namespace, name, "log")
            with worker_errors(attempt.worker):
                pod = await client.get(POD, subject.namespace, name)
                if pod is not None and attempt.owns(pod):
                    async with client.stream(path, params=options, resource="pods/log") as chunks:
                        return await relay(request, chunks)
        return _kept_log(subject, name, query)

    def _find(self, query: Query) -> _Subject:
        namespace, name = query["namespace"], query["name"]
        job_kind = self._job_kinds.get(query.get("kind", JOB.name))
        if job_kind is None:
            raise bad_request(f"kind must be one of {', '.join(self._job_kinds)}")
        job = self._view.get(job_kind.kind, namespace, name)
        if job is None:
            raise not_found(f'there is no job "{name}" in namespace "{namespace}"')
        number = int(query.get("attempt", 0))
        attempt = None
        if not is_spread(job):
            attempt = find_attempt(self._view, self._worker_view, job_kind, job, number)
        if attempt is None and number:
            raise not_found(f"job {name} has no attempt {number} on record")
        return _Subject(job_kind, job, attempt, self._tail_of(job, attempt) if attempt else None)

    def _tail_of(self, job: AnyJob, attempt: Attempt) -> Tail | None:
        return tail_store.read_tail(self._view, self._namespace, job, attempt.run)

    def _chunk_with_pod(self, subject: _Subject, name: str) -> _Subject:
        """Returns the stopped attempt whose saved tail has this pod, or else its chunk's latest."""
        attempts = attempts_of_pod(self._view, subject.job, name)
        for attempt in attempts:
            tail = None if attempt.is_current else self._tail_of(subject.job, attempt)
            if tail and any(pod["name"] == name for pod in tail.pods):
                return replace(subject, attempt=attempt, tail=tail)
        return replace(subject, attempt=next(iter(attempts), None))

    async def _live_pods(
        self, subject: _Subject, attempt: Attempt, choice: _Choice
    ) -> tuple[list[Json], int]:
        """Returns summaries of at most `MAX_PODS` pods, and the number of pods in all.

        Of a spread array, these are the pods of all its chunks on the attempt's worker.
        """
        label = index_label(subject.job_kind, subject.job)
        client, count, pods = self._client(attempt), 0, list[Json]()
        labels = {keys.ARRAY_UID: uid_of(subject.job)} if is_spread(subject.job) else attempt.labels
        selector = selector_text(
            labels | ({} if choice.index is None else {label: str(choice.index)})
        )
        with worker_errors(attempt.worker):
            async for page in client.pages(POD, subject.namespace, labels=selector):
                found = [summarize_pod(pod, label) for pod in page["items"]]
                found = list(filter(choice.matches, found))
                count += len(found)
                pods = most_telling(pods + found, MAX_PODS)
        return pods, count

    def _remote_job(self, subject: _Subject) -> AnyJob | None:
        attempt = subject.attempt
        view = self._worker_view(attempt.worker) if attempt else None
        remote = view.get(subject.job_kind.kind, *key_of(subject.job)) if view else None
        return remote if attempt and remote and attempt.owns(remote) else None

    def _worker_view(self, name: str) -> ClusterView | None:
        worker = self._workers.get(name)
        return worker.cluster.view if worker else None

    def _client(self, attempt: Attempt) -> Client:
        worker, health = self._workers.get(attempt.worker), self._workers.health(attempt.worker)
        if worker is None or health.state == "lost":
            raise worker_unavailable(attempt.worker, f"it is inactive ({health.reason})")
        return worker.cluster.client


def _kept_log(subject: _Subject, name: str, query: Query) -> web.Response:
    """Answers from the saved tail. Another job's pod is reported as not existing."""
    tail = subject.tail
    pod = next((pod for pod in tail.pods if pod["name"] == name), None) if tail else None
    if tail is None or pod is None:
        raise not_found(f"this attempt of job {key_of(subject.job)[1]} has no pod {name}")
    log = tail.logs.get(f"{name}/{query.get('container', pod['defaultContainer'])}", "")
    body = tail_store.render(
        log,
        lines=int(query["tailLines"]) if "tailLines" in query else None,
        timestamps=query.get("timestamps") == "true",
        since=query.get("sinceTime", ""),
    )
    return web.Response(body=body, content_type="text/plain")
