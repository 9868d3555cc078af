"""Creates jobs, and the objects that they need, after checking the names that they refer to."""

from collections.abc import Sequence
from typing import cast

from dispatcher.api import keys
from dispatcher.api.kinds import JOB, LOCAL_QUEUE, MULTIKUEUE_CLUSTER, WORKLOAD_PRIORITY_CLASS, Kind
from dispatcher.api.objects import key_of, labels_of, name_of
from dispatcher.api.types import AnyJob, Container, MutableAnyJob, Object
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.registry import kind_of_owner
from dispatcher.kube.errors import ApiError
from kfleet.client.errors import Exit, KfleetError, not_found, suggest, usage_error
from kfleet.client.files.attach import attach_upload
from kfleet.client.formatting import qualified_name
from kfleet.client.hints import flags_for
from kfleet.client.history.notifications import warn_of_lost_messages
from kfleet.client.session import Session
from kfleet.client.submit.build import apply_queue_options
from kfleet.client.submit.disruption import restart_disrupted_pods
from kfleet.client.submit.manifest import Document
from kfleet.client.submit.options import QueueOptions
from kfleet.client.submit.shapes import has_shape

_DEFAULT_QUEUE = "default"
_CONTAINER = {
    "image?": str,
    "command?": [str],
    "args?": [str],
    "volumeMounts?": [{"mountPath": str}],
}
_JOB_WITH_COMMAND = {"spec": {"template": {"spec": {"containers": [_CONTAINER]}}}}


async def submit_documents(
    session: Session, documents: Sequence[Document], options: QueueOptions, *, dry_run: bool = False
) -> list[Object]:
    """Submits the jobs of a manifest with its other objects, and returns all that was created."""
    await prepare(session, documents, options)
    await attach_uploads(session, documents, options, dry_run=dry_run)
    return await create_all(session, documents, dry_run=dry_run)


async def attach_uploads(
    session: Session, documents: Sequence[Document], options: QueueOptions, *, dry_run: bool
) -> None:
    """Uploads each job's folder, and checks that a Job will have the files that it names."""
    for document in jobs_among(documents):
        job = cast(MutableAnyJob, document.body)
        container: Container = {}
        if document.kind is JOB and has_shape(job, _JOB_WITH_COMMAND):
            containers: list[Container] = job["spec"]["template"]["spec"]["containers"]
            container = containers[0] if containers else container
        command = [*(container.get("command") or ()), *(container.get("args") or ())]
        await attach_upload(
            session, job, options.upload, container=container, command=command, dry_run=dry_run
        )


def jobs_among(documents: Sequence[Document]) -> list[Document]:
    return [document for document in documents if kind_of_owner(document.body)]


async def prepare(session: Session, documents: Sequence[Document], options: QueueOptions) -> None:
    """Sets each document's namespace, applies the options to each job, and checks its queue."""
    if options.name and len(jobs_among(documents)) > 1:
        raise usage_error("--name is for one job, and there are several")
    names = _Names(session)
    for worker in options.workers or ():
        await names.require(MULTIKUEUE_CLUSTER, "worker", worker)
    for document in documents:
        metadata = document.body["metadata"]
        namespace = metadata["namespace"] = metadata.get("namespace") or session.namespace
        if session.namespace_given and namespace != session.namespace:
            cause = f'its namespace is "{namespace}", not "{session.namespace}"'
            raise usage_error(document.where("metadata.namespace") + cause, "Leave out -n.")
        if job_kind := kind_of_owner(document.body):
            job = cast(MutableAnyJob, document.body)
            if options.grace and (problem := _pod_template_problem(job_kind, job)):
                raise usage_error(document.where(problem) + problem)
            apply_queue_options(job_kind, job, options)
            if job_kind.kind is JOB:
                restart_disrupted_pods(job)
            await _check_names(names, job, namespace)
            if options.inputs:
                # Imported late, so that a job with no files does not wait for its libraries.
                from kfleet.client.files.inputs import check_inputs

                await check_inputs(session, options.inputs)
            await warn_of_lost_messages(session, job)


async def create_all(
    session: Session, documents: Sequence[Document], *, dry_run: bool = False
) -> list[Object]:
    """Creates the objects, jobs last. If there are several, all must first pass a dry run."""
    ordered = sorted(documents, key=lambda document: kind_of_owner(document.body) is not None)
    if len(ordered) > 1 and not dry_run:
        await create_all(session, ordered, dry_run=True)
    created: list[Object] = []
    try:
        for document in ordered:
            created.append(await _create(session, document, dry_run))
    except (ApiError, KfleetError):
        if created and not dry_run:
            names = ", ".join(map(qualified_name, created))
            session.notify(f"Created before the failure: {names}")
        raise
    return created


def refusal_of(error: ApiError) -> str:
    """Returns why the API server or a webhook found an object invalid, or else an empty string."""
    is_invalid = error.status in (400, 413, 422) or error.is_admission_refusal
    return error.message.rpartition("denied the request: ")[2] if is_invalid else ""


def _pod_template_problem(job_kind: JobKind, job: AnyJob) -> str:
    """Returns why the job's pod templates cannot be edited, or else an empty string."""
    if job_kind.runtime_kinds:
        return f"--grace cannot edit a {job_kind.kind.name}, as its pod templates are its runtime's"
    if job_kind.kind is not JOB:
        return next(iter(job_kind.problems(job)), "")
    has_template = has_shape(job, {"spec": {"template": {"spec": dict}}})
    return "" if has_template else "the job has no pod template"


class _Names:
    """Checks that named objects exist. A kind is listed once, and skipped if that is forbidden."""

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


async def _check_names(names: _Names, job: MutableAnyJob, namespace: str) -> None:
    labels = job["metadata"]["labels"] = dict(labels_of(job))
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


async def _create(session: Session, document: Document, dry_run: bool) -> Object:
    kind: Kind[Object] = document.kind
    body = document.body
    if kind_of_owner(body) and not dry_run:
        # The manager deletes such a job some days after its end, once the archive has recorded it.
        annotations = body["metadata"].get("annotations") or {}
        body["metadata"]["annotations"] = annotations | {keys.SUBMITTED_WITH: "kfleet"}
    try:
        return await session.create(kind, body, dry_run=dry_run)
    except ApiError as error:
        if error.reason == "AlreadyExists" and "name" in body["metadata"]:
            if same := await _identical_existing(session, document):
                return same
            next_step = "Choose another name, or delete that one first."
            raise KfleetError(document.where() + error.message, next_step) from None
        if error.is_unserved:
            cause = f"{document.where()}this cluster does not serve {kind.plural}"
            raise KfleetError(cause, "Check --context.", Exit.NOT_FOUND) from None
        if cause := refusal_of(error):
            raise usage_error(document.where(cause) + cause) from None
        raise


async def _identical_existing(session: Session, document: Document) -> Object | None:
    """Returns the existing ConfigMap or similar object if it has the same content. It is reused."""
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
    """Whether `whole` has all that `part` has. It may have more, as the server adds defaults."""
    if isinstance(whole, dict) and isinstance(part, dict):
        return all(_contains(whole.get(key), value) for key, value in part.items())
    if isinstance(whole, list) and isinstance(part, list):
        return len(whole) == len(part) and all(map(_contains, whole, part))
    return whole == part
