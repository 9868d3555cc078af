"""An ApplicationProfile with its template and volumes, as a Job to fill in."""

import asyncio
import time
from collections.abc import Collection
from dataclasses import dataclass

from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import APPLICATION_PROFILE, JOB, JOB_TEMPLATE, KJOB_GROUP, VOLUME_BUNDLE
from dispatcher.api.objects import Json, clone, name_of
from kfleet.client.errors import KfleetError, usage_error
from kfleet.client.hints import hint
from kfleet.client.session import Session
from kfleet.client.submit.build import as_literal, name_stem
from kfleet.client.submit.drafts import local_user


@dataclass(frozen=True, slots=True)
class Profile:
    name: str
    job: Json
    required_flags: tuple[str, ...]

    def require(self, given: Collection[str]) -> None:
        if missing := [f"--{name}" for name in self.required_flags if name not in given]:
            raise usage_error(f'profile "{self.name}" requires {", ".join(missing)}')


def modes_of(profile: Json) -> dict[str, Json]:
    return {mode["name"]: mode for mode in (profile.get("spec") or {}).get("supportedModes") or ()}


async def load_profile(session: Session, name: str, mode_name: str) -> Profile:
    see_profiles = f"See {hint('profiles', namespace=session.namespace)}"
    profile = await session.require(APPLICATION_PROFILE, name, otherwise=see_profiles)
    mode = modes_of(profile).get(mode_name)
    if mode is None:
        has = ", ".join(modes_of(profile)) or "none"
        cause = f'profile "{name}" has no {mode_name} mode (it has {has})'
        raise usage_error(cause, see_profiles)
    blame = f'Profile "{name}" names it; tell an administrator.'
    template, *bundles = await asyncio.gather(
        session.require(JOB_TEMPLATE, mode["template"], otherwise=blame),
        *(
            session.require(VOLUME_BUNDLE, each, otherwise=blame)
            for each in profile["spec"].get("volumeBundles") or ()
        ),
    )
    try:
        job = build_from_template(name, mode_name, template, bundles)
    except (LookupError, TypeError, AttributeError):
        cause = f"JobTemplate {name_of(template)} has no container, or a volume has no name"
        raise KfleetError(cause, blame) from None
    _describe_submission(job, name, session.namespace)
    return Profile(name, job, tuple(mode.get("requiredFlags") or ()))


def build_from_template(profile: str, mode: str, template: Json, bundles: list[Json]) -> Json:
    source = clone(template["template"])
    given = source.get("metadata") or {}
    own = {f"{KJOB_GROUP}/profile": profile[:63].rstrip(".-"), f"{KJOB_GROUP}/mode": mode}
    metadata = {
        "generateName": f"{name_stem(profile)}-",
        "labels": (given.get("labels") or {}) | own,
        "annotations": given.get("annotations") or {},
    }
    pod = source["spec"]["template"]["spec"]
    pod.setdefault("restartPolicy", "Never")
    containers = [pod["containers"][0], *pod["containers"][1:], *(pod.get("initContainers") or ())]
    for bundle in bundles:
        content = bundle.get("spec") or {}
        add_entries(pod, "volumes", content.get("volumes"))
        for container in containers:
            add_entries(
                container, "volumeMounts", content.get("containerVolumeMounts"), "mountPath"
            )
            add_entries(container, "env", content.get("envVars"))
    header = {"apiVersion": JOB.api_version, "kind": JOB.name}
    return {**header, "metadata": metadata, "spec": source["spec"]}


def add_entries(holder: Json, field: str, entries: list[Json] | None, key: str = "name") -> None:
    """An entry takes the place of one with the same key."""
    if entries:
        merged = {each[key]: each for each in (*(holder.get(field) or ()), *clone(entries))}
        holder[field] = list(merged.values())


def add_pod_metadata(job: Json, labels: dict[str, str], annotations: dict[str, str]) -> None:
    template = job["spec"]["template"]
    for field, added in (("labels", labels), ("annotations", annotations)):
        if added:
            metadata = template["metadata"] = template.get("metadata") or {}
            metadata[field] = (metadata.get(field) or {}) | added


def set_resources(container: Json, resources: Json) -> None:
    """A limit of the template's would refuse a larger request, so it follows the request."""
    own = container["resources"] = container.get("resources") or {}
    requests, limits = resources.get("requests", {}), own.get("limits") or {}
    own["requests"] = (own.get("requests") or {}) | requests
    followed = {name: requests[name] for name in limits if name in requests}
    if limits := limits | followed | resources.get("limits", {}):
        own["limits"] = limits


def _describe_submission(job: Json, profile: str, namespace: str) -> None:
    """The variables that kjob gives, which templates use to name folders."""
    user, stamp = local_user(), format_time(time.time())
    values = {
        "USER_ID": user,
        "TASK_NAME": f"{namespace}_{profile}",
        "TASK_ID": f"{user}_{stamp}_{namespace}_{profile}",
        "PROFILE": f"{namespace}_{profile}",
        "TIMESTAMP": stamp,
    }
    pod = job["spec"]["template"]["spec"]
    for container in (*pod["containers"], *(pod.get("initContainers") or ())):
        # They come first, so that the template's own can refer to them or replace them.
        own = container.get("env")
        container["env"] = [{"name": key, "value": as_literal(values[key])} for key in values]
        add_entries(container, "env", own)
