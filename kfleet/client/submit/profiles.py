"""Lists ApplicationProfiles, and builds a Job from one's JobTemplate and VolumeBundles."""

import asyncio
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import APPLICATION_PROFILE, JOB, JOB_TEMPLATE, KJOB_GROUP, VOLUME_BUNDLE
from dispatcher.api.objects import Json, clone, name_of
from kfleet.client.errors import KfleetError, usage_error
from kfleet.client.hints import hint
from kfleet.client.session import Session
from kfleet.client.submit.build import as_literal, name_stem
from kfleet.client.submit.drafts import local_user
from kfleet.client.submit.shapes import has_shape

_NAMED = [{"name": str}]
_MOUNTS = [{"mountPath": str}]
_CONTAINERS = [{"env?": _NAMED, "volumeMounts?": _MOUNTS}]
_POD = {"containers": _CONTAINERS, "initContainers?": _CONTAINERS, "volumes?": _NAMED}
_METADATA = {"labels?": dict, "annotations?": dict}
_TEMPLATE = {"template": {"metadata?": _METADATA, "spec": {"template": {"spec": _POD}}}}
_BUNDLE = {"spec?": {"volumes?": _NAMED, "containerVolumeMounts?": _MOUNTS, "envVars?": _NAMED}}


@dataclass(frozen=True, slots=True)
class Profile:
    """One mode of an ApplicationProfile, as a Job that the user's options then complete."""

    name: str
    job: Json
    required_flags: tuple[str, ...]

    def require(self, given: Collection[str]) -> None:
        """Raises unless every flag that the profile requires is among those given."""
        if missing := [f"--{name}" for name in self.required_flags if name not in given]:
            raise usage_error(f'profile "{self.name}" requires {", ".join(missing)}')


@dataclass(frozen=True, slots=True)
class ProfileList:
    """A namespace's ApplicationProfiles, with the images that they run."""

    profiles: list[Json]
    images: dict[str, str] | None
    """Each JobTemplate's first image, by its name. None if the user may not list JobTemplates."""


async def list_profiles(session: Session) -> ProfileList:
    profiles = await session.client.list(APPLICATION_PROFILE, session.namespace)
    templates = await session.list_if_allowed(JOB_TEMPLATE, session.namespace)
    if templates is None:
        return ProfileList(profiles, None)
    images = {
        name_of(template): _first_container(template).get("image", "") for template in templates
    }
    return ProfileList(profiles, images)


def _first_container(template: Json) -> Json:
    """Returns an empty dict if the JobTemplate is malformed or has no container."""
    if not has_shape(template, _TEMPLATE):
        return {}
    return next(iter(template["template"]["spec"]["template"]["spec"]["containers"]), {})


def modes_of(profile: Json) -> dict[str, Json]:
    """Returns the profile's supported modes by name, such as Job and Slurm."""
    return {mode["name"]: mode for mode in (profile.get("spec") or {}).get("supportedModes") or ()}


async def load_profile(session: Session, name: str, mode_name: str) -> Profile:
    """Reads a profile with its template and volumes, and builds the Job for one of its modes."""
    see_profiles = f"See {hint('profiles', namespace=session.namespace)}"
    profile = await session.require(APPLICATION_PROFILE, name, otherwise=see_profiles)
    mode = modes_of(profile).get(mode_name)
    if mode is None:
        has = ", ".join(modes_of(profile)) or "none"
        cause = f'profile "{name}" has no {mode_name} mode (it has {has})'
        raise usage_error(cause, see_profiles)
    next_step = f'Profile "{name}" names it; tell an administrator.'
    template, *bundles = await asyncio.gather(
        session.require(JOB_TEMPLATE, mode["template"], otherwise=next_step),
        *(
            session.require(VOLUME_BUNDLE, bundle, otherwise=next_step)
            for bundle in profile["spec"].get("volumeBundles") or ()
        ),
    )
    if not (_first_container(template) and has_shape(bundles, [_BUNDLE])):
        cause = f"JobTemplate {name_of(template)} has no container, or a volume has no name"
        raise KfleetError(cause, next_step)
    job = build_from_template(name, mode_name, template, bundles)
    _add_kjob_variables(job, name, session.namespace)
    return Profile(name, job, tuple(mode.get("requiredFlags") or ()))


def build_from_template(profile: str, mode: str, template: Json, bundles: list[Json]) -> Json:
    """Builds a Job from a JobTemplate, and adds the VolumeBundles to each of its containers."""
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
    containers = [*pod["containers"], *(pod.get("initContainers") or ())]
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
    """Appends entries to the list `holder[field]`. An entry replaces one with the same key."""
    if entries:
        merged = {entry[key]: entry for entry in (*(holder.get(field) or ()), *clone(entries))}
        holder[field] = list(merged.values())


def add_pod_metadata(job: Json, labels: Mapping[str, str], annotations: Mapping[str, str]) -> None:
    template = job["spec"]["template"]
    for field, added in (("labels", labels), ("annotations", annotations)):
        if added:
            metadata = template["metadata"] = template.get("metadata") or {}
            metadata[field] = (metadata.get(field) or {}) | dict(added)


def set_resources(container: Json, resources: Json) -> None:
    """Merges in requests and limits. A template's limit is set to the new request, to allow it."""
    own = container["resources"] = container.get("resources") or {}
    requests, limits = resources.get("requests", {}), own.get("limits") or {}
    own["requests"] = (own.get("requests") or {}) | requests
    followed = {name: requests[name] for name in limits if name in requests}
    if limits := limits | followed | resources.get("limits", {}):
        own["limits"] = limits


def _add_kjob_variables(job: Json, profile: str, namespace: str) -> None:
    """Sets the environment variables that kjob sets, which templates use to name folders."""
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
