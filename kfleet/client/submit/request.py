"""Submits one job that is described by options: from an image or a profile, with a sweep or not."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.resources import files

from dispatcher.api import keys
from dispatcher.api.kinds import JOB
from dispatcher.api.types import MutableJob, Object
from kfleet.client.errors import usage_error
from kfleet.client.session import Session
from kfleet.client.submit import drafts, sweep
from kfleet.client.submit.build import add_pod_metadata, build_job
from kfleet.client.submit.create import attach_uploads, create_all, prepare
from kfleet.client.submit.manifest import Document
from kfleet.client.submit.numbering import submit_draft
from kfleet.client.submit.options import PodOptions, QueueOptions
from kfleet.client.submit.placeholders import command_lines
from kfleet.client.submit.profiles import add_variables, load_profile, set_resources

_MAX_LIMIT_DIGITS = 18


@dataclass(frozen=True, slots=True)
class JobRequest:
    """A job to submit. Whatever can be checked without the cluster is checked when it is made."""

    pod: PodOptions
    command: Sequence[str] = ()
    queueing: QueueOptions = field(default_factory=QueueOptions)
    profile: str = ""
    """The ApplicationProfile to start from."""
    axes: Sequence[sweep.Axis] = ()
    """The variables to sweep. The job has one task for each combination of their values."""
    pod_labels: Mapping[str, str] = field(default_factory=dict)
    pod_annotations: Mapping[str, str] = field(default_factory=dict)
    spread: bool = True
    """Whether a sweep's tasks may run on several workers at once."""
    finish: Callable[[MutableJob], None] = lambda job: None
    """Edits the Job once it is built."""

    def __post_init__(self) -> None:
        if self.axes and (self.pod.completions or self.pod.retries):
            raise usage_error(
                "a sweep runs each task once, so it takes no --completions or --retries"
            )
        sweep.count_tasks(self.axes)
        if not self.profile:
            build_job(self.pod, self.command)

    def given_flags(self) -> set[str]:
        """Returns the options that are set, by the names that a profile's `requiredFlags` uses."""
        pod, queueing = self.pod, self.queueing
        values = {
            "cmd": self.command,
            "parallelism": pod.parallelism,
            "completions": pod.completions or self.axes,
            "request": pod.requests or pod.cpu or pod.memory or pod.gpu,
            "localqueue": queueing.queue,
            "priority": queueing.priority,
            "time": queueing.time,
            "pod-template-label": self.pod_labels,
            "pod-template-annotation": self.pod_annotations,
        }
        return {name for name, value in values.items() if value}


async def submit_job(session: Session, request: JobRequest, *, dry_run: bool = False) -> Object:
    """Submits the job, and returns its Job. A sweep also gets a job number, as arrays do."""
    queueing = request.queueing
    if request.profile:
        profile = await load_profile(session, request.profile, "Job")
        profile.require(request.given_flags())
        job = fill_in(profile.job, request.pod, request.command)
        if queueing.time.isdecimal():
            queueing = replace(queueing, time=f"{queueing.time}m")  # kjob reads it as minutes.
    else:
        job = build_job(request.pod, request.command)
    add_pod_metadata(job, request.pod_labels, request.pod_annotations)
    request.finish(job)
    documents = [Document(JOB, job)]
    await prepare(session, documents, queueing)
    await attach_uploads(session, documents, queueing, dry_run=dry_run)
    if not request.axes:
        return (await create_all(session, documents, dry_run=dry_run))[0]
    draft = draft_sweep(
        job,
        request.axes,
        request.pod.parallelism or 0,
        lambda text: session.notify(f"Warning: {text}"),
    )
    drafts.set_spread(draft.job, request.spread)
    return await submit_draft(session, draft, dry_run=dry_run)


def fill_in(job: MutableJob, options: PodOptions, command: Sequence[str]) -> MutableJob:
    """Applies the options to a profile's Job and its first container. The rest stays as it is."""
    spec, container = job["spec"], drafts.main_container(job)
    asked = build_job(replace(options, image=options.image or container.get("image", "")), command)
    wanted = drafts.main_container(asked)
    container["image"] = wanted["image"]
    if command:
        container["command"] = wanted["command"]
        container.pop("args", None)
    add_variables(container, wanted.get("env"))
    if not (options.cpu or "cpu" in options.requests):
        del wanted["resources"]["requests"]["cpu"]
    set_resources(container, wanted["resources"])
    job["metadata"]["annotations"] |= asked["metadata"].get("annotations", {})
    if options.parallelism is not None:
        spec["parallelism"] = options.parallelism
    if options.completions is not None:
        spec["completions"] = options.completions
    if options.retries is not None:
        spec["backoffLimit"] = options.retries
    return job


def draft_sweep(
    job: MutableJob,
    axes: Sequence[sweep.Axis],
    parallelism: int,
    warn: Callable[[str], None] = lambda text: None,
) -> drafts.Draft:
    """Turns the Job into an array, whose command first exports the values of its task."""
    container, metadata = drafts.main_container(job), job["metadata"]
    if not container.get("command"):
        raise usage_error("a sweep needs a command", "Give it after --, or with --cmd.")
    for axis in axes:
        if axis.warning:
            warn(axis.warning)
    words = [str(word) for word in (*container["command"], *(container.get("args") or ()))]
    environment = {
        entry["name"]: str(entry.get("value", "")) for entry in container.get("env") or ()
    }
    running = command_lines(words, environment, sweep.values_by_name(axes), warn)
    limit = str(metadata["labels"].pop(keys.MAX_EXECUTION_SECONDS, "0"))
    if not (limit.isdecimal() and len(limit) <= _MAX_LIMIT_DIGITS):
        cause = f"the label {keys.MAX_EXECUTION_SECONDS} must be a number of seconds"
        raise usage_error(f'{cause}, not "{limit[:60]}"')
    if seconds := int(limit):
        job["spec"]["template"]["spec"]["activeDeadlineSeconds"] = seconds
    name = metadata.get("name") or metadata["generateName"].rstrip("-")
    info = drafts.SubmissionInfo(
        name, seconds=seconds, command=shlex.join(map(str, container["command"]))[:1000]
    )
    container["command"] = ["/bin/sh", f"{drafts.FILES_PATH}/{sweep.FILE}", *container["command"]]
    drafts.make_array(job, range(sweep.count_tasks(axes)), parallelism)
    script = (
        files("kfleet.client.submit").joinpath("task_id.sh").read_text()
        + "KFLEET_TASK_ID=$(kfleet_task_id) || exit 1\nexport KFLEET_TASK_ID\n"
        + sweep.assignments(axes)
        + running
    )
    return drafts.new_draft(job, info, {sweep.FILE: script.encode(errors="surrogateescape")})
