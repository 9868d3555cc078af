"""Submitting, in steps that other verbs can put their own between.

`documents_from` -> `prepare` -> `create_all` -> `await_results`
"""

from collections.abc import Sequence
from contextlib import suppress

from dispatcher.api import keys
from dispatcher.api.kinds import JOB, LOCAL_QUEUE, MULTIKUEUE_CLUSTER, WORKLOAD_PRIORITY_CLASS, Kind
from dispatcher.api.objects import Json, key_of, labels_of, name_of
from dispatcher.integrations.registry import kind_of_owner
from dispatcher.kube.errors import ApiError
from kfleet.cli.options import Format
from kfleet.cli.output import qualified_name, report
from kfleet.cli.text import note, write_output
from kfleet.client.errors import Exit, KfleetError, is_unserved, not_found, suggest, usage_error
from kfleet.client.hints import flags_for
from kfleet.client.jobs.logs.reader import LogOptions, LogReader
from kfleet.client.jobs.runs import RunError
from kfleet.client.jobs.summary import Summary, summarize
from kfleet.client.jobs.waiting import wait_for_all
from kfleet.client.session import Session
from kfleet.client.staleness import warning_while_stale
from kfleet.client.submit.build import apply_queue_options, build_job
from kfleet.client.submit.disruption import restart_disrupted_pods
from kfleet.client.submit.manifest import Document, read_manifests
from kfleet.client.submit.options import PodOptions, QueueOptions

_DEFAULT_QUEUE = "default"


def documents_from(files: Sequence[str], pod: PodOptions, command: Sequence[str]) -> list[Document]:
    if not files:
        return [Document(JOB, build_job(pod, command))]
    if command or pod != PodOptions():
        raise usage_error(
            "a manifest says what to run, so -f takes no command, image, resources or counts"
        )
    documents = [document for file in files for document in read_manifests(file)]
    if not jobs_among(documents):
        raise usage_error(f"there is no job in {', '.join(files)}")
    return documents


def jobs_among(documents: Sequence[Document]) -> list[Document]:
    return [each for each in documents if kind_of_owner(each.body)]


async def prepare(session: Session, documents: Sequence[Document], flags: QueueOptions) -> None:
    """Gives each its namespace, and each job the flags, the defaults and a queue that exists."""
    if flags.name and len(jobs_among(documents)) > 1:
        raise usage_error("--name is for one job, and there are several")
    names = _Names(session)
    for worker in flags.workers or ():
        await names.require(MULTIKUEUE_CLUSTER, "worker", worker)
    for document in documents:
        metadata = document.body["metadata"]
        namespace = metadata["namespace"] = metadata.get("namespace") or session.namespace
        if session.namespace_given and namespace != session.namespace:
            cause = f'its namespace is "{namespace}", not "{session.namespace}"'
            raise usage_error(document.where("metadata.namespace") + cause, "Leave out -n.")
        if job_kind := kind_of_owner(document.body):
            try:
                apply_queue_options(job_kind, document.body, flags)
            except (KeyError, TypeError):
                raise usage_error(f"{document.where()}the job has no pod template") from None
            if job_kind.kind is JOB:
                # The API server says best what is wrong with a malformed Job.
                with suppress(AttributeError, KeyError, TypeError):
                    restart_disrupted_pods(document.body)
            await _check_names(names, document.body, namespace)


async def create_all(
    session: Session, documents: Sequence[Document], *, dry_run: bool = False
) -> list[Json]:
    """What the jobs need comes first. Of several, none is created unless all would be accepted."""
    ordered = sorted(documents, key=lambda each: kind_of_owner(each.body) is not None)
    if len(ordered) > 1 and not dry_run:
        await create_all(session, ordered, dry_run=True)
    created: list[Json] = []
    try:
        for document in ordered:
            created.append(await _create(session, document, dry_run))
    except (ApiError, KfleetError):
        if created and not dry_run:
            note(f"Created before the failure: {', '.join(map(qualified_name, created))}")
        raise
    return created


def report_created(
    created: Sequence[Json], output: Format | None, *, dry_run: bool, follow: bool
) -> None:
    """Under --follow, standard output is the job's own."""
    for obj in created:
        if follow:
            note(f"{qualified_name(obj)} created")
        else:
            report(obj, "created", output, dry_run=dry_run)


async def await_results(session: Session, created: Sequence[Json], *, follow: bool) -> int:
    """Returns the exit code. Logs that cannot be had do not hide the result."""
    jobs = [summarize(each, None) for each in created if kind_of_owner(each)]
    async with warning_while_stale(session):
        if follow:
            jobs = [await _follow(session, job, several=len(jobs) > 1) for job in jobs]
        return await wait_for_all(session, jobs)


async def _follow(session: Session, job: Summary, *, several: bool) -> Summary:
    many = several or job.pod_count > 1 or job.job["spec"].get("completions", 1) > 1
    reader = LogReader(session, job, LogOptions(all_pods=True, prefix=many), write_output)
    try:
        return await reader.follow(announce=True)
    except RunError as error:
        note(f"Its logs cannot be shown: {error}")
        return reader.job


class _Names:
    """The names of each kind, read once. A user who may not list them is taken at their word."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._known: dict[tuple[Kind, str], list[str] | None] = {}

    async def of(self, kind: Kind, namespace: str = "") -> list[str] | None:
        if (kind, namespace) not in self._known:
            found = await self._session.list_if_allowed(kind, namespace)
            self._known[kind, namespace] = None if found is None else list(map(name_of, found))
        return self._known[kind, namespace]

    async def require(self, kind: Kind, what: str, name: str, namespace: str = "") -> None:
        known = await self.of(kind, namespace)
        if known is not None and name not in known:
            otherwise = (
                f"Ask an administrator, or see kubectl get {kind.plural} {flags_for(namespace)}"
            )
            raise not_found(what, name, known, namespace=namespace, otherwise=otherwise.rstrip())


async def _check_names(names: _Names, job: Json, namespace: str) -> None:
    labels = job["metadata"]["labels"] = labels_of(job)
    if keys.QUEUE_NAME not in labels:
        labels[keys.QUEUE_NAME] = _default_queue(await names.of(LOCAL_QUEUE, namespace), namespace)
    await names.require(LOCAL_QUEUE, "queue", str(labels[keys.QUEUE_NAME]), namespace)
    if priority := labels.get(keys.PRIORITY_CLASS):
        await names.require(WORKLOAD_PRIORITY_CLASS, "priority class", str(priority))


def _default_queue(known: list[str] | None, namespace: str) -> str:
    if known is not None and not known:
        cause = f'namespace "{namespace}" has no queue'
        raise KfleetError(cause, "Choose another with -n, or ask an administrator.", Exit.NOT_FOUND)
    if known and (len(known) == 1 or _DEFAULT_QUEUE in known):
        return known[0] if len(known) == 1 else _DEFAULT_QUEUE
    raise usage_error("name a queue with --queue", suggest("", known or ()))


async def _create(session: Session, document: Document, dry_run: bool) -> Json:
    kind, body = document.kind, document.body
    try:
        return await session.create(kind, body, dry_run=dry_run)
    except ApiError as error:
        if error.reason == "AlreadyExists" and "name" in body["metadata"]:
            if same := await _same_companion(session, document):
                return same
            next_step = "Choose another name, or delete that one first."
            raise KfleetError(document.where() + error.message, next_step) from None
        if is_unserved(error):
            cause = f"{document.where()}this cluster does not serve {kind.plural}"
            raise KfleetError(cause, "Check --context.", Exit.NOT_FOUND) from None
        if error.status in (400, 413, 422) or "denied the request" in error.message:
            cause = error.message.rpartition("denied the request: ")[2]
            raise usage_error(document.where(cause) + cause) from None
        raise


async def _same_companion(session: Session, document: Document) -> Json | None:
    """A ConfigMap, say, from an earlier submission of the same file. It is never overwritten."""
    if kind_of_owner(document.body):
        return None
    try:
        existing = await session.client.get(document.kind, *key_of(document.body))
    except ApiError as error:
        # A batch user may create Secrets and Services, but not read them.
        if error.status != 403:
            raise
        return None
    content = {key: value for key, value in document.body.items() if key != "metadata"}
    return existing if existing and _contains(existing, content) else None


def _contains(whole: object, part: object) -> bool:
    """The server adds defaults to what it is given."""
    if isinstance(whole, dict) and isinstance(part, dict):
        return all(_contains(whole.get(key), value) for key, value in part.items())
    if isinstance(whole, list) and isinstance(part, list):
        return len(whole) == len(part) and all(map(_contains, whole, part))
    return whole == part
