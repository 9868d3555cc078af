"""`kfleet submit` with a profile, a sweep or both."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.resources import files

from dispatcher.api import keys
from dispatcher.api.kinds import JOB
from dispatcher.api.objects import Json
from kfleet.cli.text import note
from kfleet.client.errors import usage_error
from kfleet.client.session import Session
from kfleet.client.submit import drafts, sweep
from kfleet.client.submit.build import build_job, parse_pairs, parse_requests
from kfleet.client.submit.create import create_all, prepare
from kfleet.client.submit.manifest import Document, read_file
from kfleet.client.submit.numbering import submit_draft
from kfleet.client.submit.options import PodOptions, QueueOptions, TemplateFlags
from kfleet.client.submit.profiles import add_entries, add_pod_metadata, load_profile, set_resources


@dataclass(frozen=True, slots=True)
class Request:
    template: TemplateFlags
    pod: PodOptions
    queueing: QueueOptions
    command: Sequence[str]
    axes: list[sweep.Axis]

    def given(self) -> set[str]:
        """By the names that a profile's `requiredFlags` uses."""
        pod, queueing = self.pod, self.queueing
        values = {
            "cmd": self.command,
            "parallelism": pod.parallelism,
            "completions": pod.completions or self.axes,
            "request": pod.requests or pod.cpu or pod.memory or pod.gpu,
            "localqueue": queueing.queue,
            "priority": queueing.priority,
            "time": queueing.time,
            "pod-template-label": self.template.pod_labels,
            "pod-template-annotation": self.template.pod_annotations,
        }
        return {name for name, value in values.items() if value}


def read_request(
    template: TemplateFlags, pod: PodOptions, queueing: QueueOptions, words: Sequence[str]
) -> Request:
    if template.cmd and words:
        raise usage_error("give the command either with --cmd or after --, not both")
    try:
        command = words or shlex.split(template.cmd)
    except ValueError as error:
        raise usage_error(f"--cmd: {str(error).lower()}") from None
    file = template.each_row
    axes = [sweep.parse_table(read_file(file), file)] if file else []
    axes += map(sweep.parse_each, template.each or ())
    if axes and (pod.completions or pod.retries):
        raise usage_error("a sweep runs each task once, so it takes no --completions or --retries")
    sweep.count_tasks(axes)
    if template.profile and queueing.time.isdecimal():
        queueing = replace(queueing, time=f"{queueing.time}m")  # As kjob reads it.
    return Request(template, pod, queueing, command, axes)


async def submit(session: Session, request: Request, *, dry_run: bool) -> list[Json]:
    flags = request.template
    if flags.profile:
        profile = await load_profile(session, flags.profile, "Job")
        profile.require(request.given())
        job = fill_in(profile.job, request.pod, request.command)
    else:
        job = build_job(request.pod, request.command)
    labels = parse_pairs("--pod-template-label", flags.pod_labels)
    add_pod_metadata(job, labels, parse_pairs("--pod-template-annotation", flags.pod_annotations))
    documents = [Document(JOB, job)]
    await prepare(session, documents, request.queueing)
    if not request.axes:
        return await create_all(session, documents, dry_run=dry_run)
    for axis in request.axes:
        if axis.warning:
            note(f"Warning: {axis.warning}")
    draft = draft_sweep(job, request.axes, request.pod.parallelism or 0)
    return [await submit_draft(session, draft, dry_run=dry_run)]


def fill_in(job: Json, flags: PodOptions, command: Sequence[str]) -> Json:
    """What the flags leave out stays as the template has it. They fill in its first container."""
    spec, container = job["spec"], drafts.main_container(job)
    asked = build_job(replace(flags, image=flags.image or container.get("image", "")), command)
    wanted = drafts.main_container(asked)
    container["image"] = wanted["image"]
    if command:
        container["command"] = wanted["command"]
        container.pop("args", None)
    add_entries(container, "env", wanted.get("env"))
    if not (flags.cpu or "cpu" in parse_requests(flags)):
        del wanted["resources"]["requests"]["cpu"]
    set_resources(container, wanted["resources"])
    job["metadata"]["annotations"] |= asked["metadata"].get("annotations", {})
    counts = {
        "parallelism": flags.parallelism,
        "completions": flags.completions,
        "backoffLimit": flags.retries,
    }
    spec |= {field: count for field, count in counts.items() if count is not None}
    return job


def draft_sweep(job: Json, axes: list[sweep.Axis], parallelism: int) -> drafts.Draft:
    container, metadata = drafts.main_container(job), job["metadata"]
    if not container.get("command"):
        raise usage_error("a sweep needs a command", "Give it after --, or with --cmd.")
    seconds = int(metadata["labels"].pop(keys.MAX_EXECUTION_SECONDS, 0))
    if seconds:
        job["spec"]["template"]["spec"]["activeDeadlineSeconds"] = seconds
    name = metadata.get("name") or metadata["generateName"].rstrip("-")
    about = drafts.SubmissionInfo(
        name, seconds=seconds, command=shlex.join(container["command"])[:1000]
    )
    container["command"] = ["/bin/sh", f"{drafts.FILES_PATH}/sweep", *container["command"]]
    drafts.make_array(job, range(sweep.count_tasks(axes)), parallelism)
    script = (
        files("kfleet.slurm.launcher").joinpath("task_id.sh").read_text()
        + "KFLEET_TASK_ID=$(kfleet_task_id) || exit 1\nexport KFLEET_TASK_ID\n"
        + sweep.assignments(axes)
        + 'exec "$@"\n'
    )
    return drafts.new_draft(job, about, {"sweep": script.encode(errors="surrogateescape")})
