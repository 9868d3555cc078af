"""Reads one attempt's pods, Events and logs from its worker and from the archive.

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
    WORKER_UNAVAILABLE,
    latest_events,
    most_telling,
    summarize_pod,
)
from dispatcher.api.store import ClusterView
from dispatcher.api.types import AnyJob, ObjectMeta
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.pods import index_label, selector_text
from dispatcher.kube.client import Client, path_of
from dispatcher.kube.errors import ApiError
from dispatcher.server.process import Process
from manager.apiserver.archive_link import ArchiveLink
from manager.apiserver.archived_logs import ArchivedLogs, ArchivedPods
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
from manager.clusters.registry import Workers

Query = dict[str, str]

_PODS_WITH_EVENTS = 5


@dataclass(frozen=True, slots=True)
class _Subject:
    """The job and the attempt that a request is about."""

    job_kind: JobKind
    job: AnyJob
    """Of a job that has been deleted, this has only the namespace, the name and the UID."""
    attempt: Attempt | None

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

    def __init__(
        self, process: Process, workers: Workers, job_kinds: Sequence[JobKind], archive: ArchiveLink
    ) -> None:
        self._view = process.cluster.view
        self._workers = workers
        self._job_kinds = {job_kind.kind.name: job_kind for job_kind in job_kinds}
        self._archive = ArchivedLogs(archive)

    async def pods(self, query: Query) -> Json:
        """The pods that exist. Those in the archive are added if asked for, or if none exists."""
        subject, choice = self._find(query), _Choice.of(query)
        wants_archived, attempt = query.get("archived") == "true", subject.attempt
        pods, count, errors = await self._live_pods_everywhere(subject, choice)
        is_past = attempt is not None and not attempt.is_current
        archived = ArchivedPods()
        if wants_archived or (not pods and (is_past or not errors)):
            number = attempt.number if attempt else int(query.get("attempt", 0))
            where = *key_of(subject.job), uid_of(subject.job)
            archived = await self._archive.pods(*where, number, choice.index)
        live, stored = {pod["uid"] for pod in pods}, {pod["uid"] for pod in archived.pods}
        added = [pod for pod in archived.pods if pod["uid"] not in live and choice.matches(pod)]
        if errors and not (added or is_spread(subject.job)):
            raise errors[0]
        if "attempt" in query and not (attempt or added or archived.problem):
            raise not_found(f"job {query['name']} has no attempt {query['attempt']} on record")
        pods = [pod | {"archived": True} if pod["uid"] in stored else pod for pod in pods]
        shown = most_telling(pods + added, MAX_PODS)
        count = max(count + len(added), archived.count if choice.failed_from is None else 0)
        remote = self._remote_job(subject)
        answer = subject.answer(
            pods=shown,
            omittedPods=count - len(shown),
            deletedPods=list(map(asdict, read_deleted_pods(remote))) if remote else [],
            kept=bool(shown) and all("kept" in pod for pod in shown),
            unreachable=[error.message for error in errors] if is_spread(subject.job) else [],
            archiveProblem=archived.problem,
        )
        if attempt is None and added and archived.attempt:
            answer |= {"attempt": archived.attempt, "worker": added[0]["worker"]}
        return answer

    async def _live_pods_everywhere(
        self, subject: _Subject, choice: _Choice
    ) -> tuple[list[Json], int, list[ApiError]]:
        """Asks each of the job's workers once. Also returns the errors of those that failed."""
        attempts = [subject.attempt] if subject.attempt else []
        if is_spread(subject.job):
            attempts = chunk_attempts(self._view, subject.job, choice.index)
        pods, errors, count = list[Json](), list[ApiError](), 0

        async def ask(attempt: Attempt) -> None:
            nonlocal count
            try:
                found, in_all = await self._live_pods(subject, attempt, choice)
            except ApiError as error:
                errors.append(error)
                return
            pods.extend(pod | {"worker": attempt.worker} for pod in found)
            count += in_all

        await asyncio.gather(*map(ask, {attempt.worker: attempt for attempt in attempts}.values()))
        return pods, count, errors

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
        """The archive has the whole log. Without it, the worker has the log's newest file."""
        subject = self._find(query)
        if not (name := query.get("pod", "")):
            raise bad_request("name a pod of the job with the parameter pod")
        number = subject.attempt.number if subject.attempt else int(query.get("attempt", 0))
        answer = await self._archive.log(request, uid_of(subject.job), number, query)
        if not isinstance(answer, ApiError):
            return answer
        if answer.reason == WORKER_UNAVAILABLE:
            raise answer
        attempts = [subject.attempt] if subject.attempt else []
        if is_spread(subject.job):
            attempts = attempts_of_pod(self._view, subject.job, name)[:1]
        for attempt in attempts:
            client = self._client(attempt)
            options = {option: query[option] for option in LOG_OPTIONS if option in query}
            path = path_of(POD, subject.namespace, name, "log")
            with worker_errors(attempt.worker):
                pod = await client.get(POD, subject.namespace, name)
                if pod and attempt.owns(pod) and query.get("podUID") in (None, uid_of(pod)):
                    async with client.stream(path, params=options, resource="pods/log") as chunks:
                        return await relay(request, chunks)
        if answer.status != 404:
            raise answer
        # Another job's pod is reported as not existing.
        raise not_found(f"this attempt of job {query['name']} has no log of pod {name}")

    def _find(self, query: Query) -> _Subject:
        """With `uid`, the job may have been deleted. Only the archive then knows of it."""
        namespace, name = query["namespace"], query["name"]
        job_kind = self._job_kinds.get(query.get("kind", JOB.name))
        if job_kind is None:
            raise bad_request(f"kind must be one of {', '.join(self._job_kinds)}")
        job = self._view.get(job_kind.kind, namespace, name)
        if "uid" in query and (job is None or uid_of(job) != query["uid"]):
            metadata: ObjectMeta = {"namespace": namespace, "name": name, "uid": query["uid"]}
            return _Subject(job_kind, {"metadata": metadata}, None)
        if job is None:
            raise not_found(f'there is no job "{name}" in namespace "{namespace}"')
        if is_spread(job):
            return _Subject(job_kind, job, None)
        number = int(query.get("attempt", 0))
        attempt = find_attempt(self._view, self._worker_view, job_kind, job, number)
        return _Subject(job_kind, job, attempt)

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
