"""Submits a batch script as a numbered job. Both sbatch and srun use it."""

import asyncio
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from dispatcher import __version__
from dispatcher.api import keys
from dispatcher.api.formats.dependency import Dependency
from dispatcher.api.kinds import CONFIG_MAP, JOB
from dispatcher.api.metadata.exports import IN_PLACE, SENT
from dispatcher.api.objects import annotations_of, clone
from dispatcher.api.types import Job, MutableJob
from dispatcher.integrations.tasks import task_ids
from dispatcher.kube.client import Client
from dispatcher.kube.warnings import handle_warnings
from kfleet.client.batch.advice import check_steps
from kfleet.client.batch.arguments import Settings
from kfleet.client.batch.files import uploaded_folder, with_paths_in_pod
from kfleet.client.batch.mail import events_of
from kfleet.client.batch.manifest import LAUNCHER, BatchRequest, draft_job, warnings_for
from kfleet.client.batch.workers import choose_workers
from kfleet.client.errors import usage_error
from kfleet.client.files.attach import attach_upload
from kfleet.client.hints import hint
from kfleet.client.installed import find_published
from kfleet.client.jobs.addresses import Address, holder_of, jobs_numbered
from kfleet.client.session import Session
from kfleet.client.submit.build import build_job
from kfleet.client.submit.create import prepare
from kfleet.client.submit.drafts import main_container
from kfleet.client.submit.manifest import Document
from kfleet.client.submit.numbering import COUNTER, check_secrets, next_number, submit_draft
from kfleet.client.submit.options import PodOptions, QueueOptions
from kfleet.client.submit.profiles import load_profile

GUESSED_IMAGE = f"kfleet:{__version__}"


async def installed_image(client: Client) -> str | None:
    """Returns the image that kfleet was installed from, or None if this user cannot find it out."""
    published = await find_published(client, CONFIG_MAP, LAUNCHER) or {}
    return (published.get("data") or {}).get("image") or None


async def submit_request(
    session: Session,
    request: BatchRequest,
    warn: Callable[[str], None],
    on_upload: Callable[[Path], None] = lambda _: None,
) -> Job:
    """Returns the new Job. `warn` first receives each warning about the script or its options.

    `on_upload` receives the local folder that is uploaded, if one is.
    """
    settings = request.settings
    check_steps(request.script)
    job, image, dependency = await asyncio.gather(
        _base_job(session, settings),
        _launcher_image(session, settings),
        _check_dependency(session, settings),
    )
    if folder := uploaded_folder(settings, job, request.directory):
        on_upload(folder)
        request = replace(request, settings=with_paths_in_pod(settings, folder))
        if not request.streams:
            job["metadata"]["annotations"] = {**annotations_of(job), keys.CHANGED_OUTPUTS: "true"}
    container = clone(main_container(job))
    container["workingDir"] = settings.get("chdir") or container.get("workingDir", "")
    await attach_upload(
        session,
        job,
        settings.get("upload"),
        container=container,
        command=request.arguments[request.arguments.index("--") + 1 :] if request.streams else (),
        script=" ".join([request.script.content.decode(errors="replace"), *request.arguments]),
        dry_run="test-only" in settings,
        warns="quiet" not in settings,
    )
    warnings = [] if "quiet" in settings else list(warnings_for(job, request))
    await choose_workers(session, job, settings, warnings.append)
    if not image:
        # Even under --quiet: the job would wait for an image that may not exist.
        warnings.append(
            "cannot find the image that kfleet was installed from, so the job asks for "
            f"{GUESSED_IMAGE}, which workers may be unable to pull. "
            "Pass --init-image, or set SBATCH_INIT_IMAGE."
        )
    draft = draft_job(job, request, image or GUESSED_IMAGE)
    if dependency:
        job["metadata"]["annotations"][keys.DEPENDENCY] = str(dependency)
    if draft.exports and (answer := await check_secrets(session, draft)) not in (SENT, IN_PLACE):
        # Even under --quiet: the values may be credentials.
        warnings.append(
            "the values of --export go in a ConfigMap that the whole namespace can read, as "
            + answer
        )
        draft = draft.without_secret()
    for warning in warnings:
        warn(warning)
    with handle_warnings(None) if "quiet" in settings else nullcontext():
        return await submit_draft(session, draft, dry_run="test-only" in settings)


async def _base_job(session: Session, settings: Settings) -> MutableJob:
    if name := settings.get("profile"):
        profile = await load_profile(session, name, "Slurm")
        options = [setting.option for setting in settings.given.values()]
        profile.require(
            {"cmd"} | {flag for option in options for flag in (option.name, *option.aliases)}
        )
        job = profile.job
        if image := settings.get("image"):
            main_container(job)["image"] = image
    elif image := settings.get("image"):
        job = build_job(PodOptions(image=image), ())
    else:
        profiles = hint("profiles", namespace=session.namespace)
        advice = f"Or set SBATCH_IMAGE or SBATCH_PROFILE. See {profiles}"
        raise usage_error("give --image or --profile, as a job runs in a container", advice)
    if "," in settings.get("partition", ""):
        raise settings.given["partition"].error(
            "name one queue; kfleet itself tries all the workers behind it"
        )
    queueing = QueueOptions(
        queue=settings.get("partition", ""),
        priority=settings.get("priority", ""),
        outputs=settings.every("outputs"),
        checkpoint=settings.every("checkpoint"),
        checkpoint_every=settings.get("checkpoint-every", ""),
        inputs=settings.every("job-input"),
        notify=events_of(settings),
        notify_to=settings.get("mail-user", "") if events_of(settings) else "",
    )
    await prepare(
        replace(session, notify=lambda _: None) if "quiet" in settings else session,
        [Document(JOB, job)],
        queueing,
    )
    return job


async def _launcher_image(session: Session, settings: Settings) -> str | None:
    return settings.get("init-image") or await installed_image(session.client)


async def _check_dependency(session: Session, settings: Settings) -> Dependency | None:
    dependency: Dependency | None = settings.get("dependency")
    try:
        return dependency and await resolve_dependency(session, dependency)
    except ValueError as error:
        raise settings.given["dependency"].error(str(error)) from None


async def resolve_dependency(session: Session, dependency: Dependency) -> Dependency:
    """Writes a task's own number as `12_3`. Raises ValueError if a job or a task is unknown."""
    jobs = await jobs_numbered(session, {awaited.job for awaited in dependency.conditions})
    conditions = []
    for awaited in dependency.conditions:
        if job := holder_of(jobs, awaited.job):
            address = Address(awaited.job).within(job)
            if awaited.task is not None and (address.tasks or awaited.task not in task_ids(job)):
                raise ValueError(f"job {awaited.job} has no task {awaited.task}")
            task = min(address.tasks) if address.tasks else awaited.task
            conditions.append(replace(awaited, job=address.number, task=task))
            continue
        counter = await session.client.get(CONFIG_MAP, session.namespace, COUNTER)
        if not 0 < awaited.job < await next_number(session, counter):
            raise ValueError(f"there is no job {awaited.job}")
        if awaited.type != "afterany":
            raise ValueError(f"job {awaited.job} has been deleted, so its result is not known")
        conditions.append(awaited)
    return replace(dependency, conditions=tuple(conditions))
