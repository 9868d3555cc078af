"""Lists ApplicationProfiles, and builds a Job from one's JobTemplate and VolumeBundles."""

import asyncio
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TypeVar, cast

from dispatcher.api import keys
from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import APPLICATION_PROFILE, JOB, JOB_TEMPLATE, KJOB_GROUP, VOLUME_BUNDLE
from dispatcher.api.objects import ReadOnlyJson, annotations_of, clone, editable, labels_of, name_of
from dispatcher.api.types import (
    ApplicationProfile,
    Container,
    JobTemplate,
    MutableContainer,
    MutableEnvVar,
    MutableJob,
    MutableJobSpec,
    MutableObjectMeta,
    MutablePodSpec,
    MutableVolumeMount,
    ResourceRequirements,
    SupportedMode,
    VolumeBundle,
)
from kfleet.client.errors import KfleetError, usage_error
from kfleet.client.hints import hint
from kfleet.client.session import Session
from kfleet.client.submit.build import as_literal, name_stem
from kfleet.client.submit.drafts import local_user
from kfleet.client.submit.shapes import has_shape

_Entry = TypeVar("_Entry", bound=ReadOnlyJson)

# The API server does not validate what these kinds hold, so each field that is read is checked.
_NAMED = [{"name": str}]
_MOUNTS = [{"name": str, "mountPath": str}]
_METADATA = {"labels?": dict, "annotations?": dict}
_CONTAINER = {
    "image?": str,
    "command?": list,
    "workingDir?": str,
    "env?": _NAMED,
    "volumeMounts?": _MOUNTS,
    "resources?": {"requests?": dict, "limits?": dict},
}
_POD = {
    "containers": [_CONTAINER],
    "initContainers?": [_CONTAINER],
    "volumes?": _NAMED,
    "dnsConfig?": {"searches?": list},
}
_JOB_SPEC = {"template": {"metadata?": _METADATA, "spec": _POD}}
_TEMPLATE = {"template": {"metadata?": _METADATA, "spec": _JOB_SPEC}}
_BUNDLE = {"spec?": {"volumes?": _NAMED, "containerVolumeMounts?": _MOUNTS, "envVars?": _NAMED}}


@dataclass(frozen=True, slots=True)
class Profile:
    """One mode of an ApplicationProfile, as a Job that the user's options then complete."""

    name: str
    job: MutableJob
    required_flags: tuple[str, ...]

    def require(self, given: Collection[str]) -> None:
        """Raises unless every flag that the profile requires is among those given."""
        if missing := [f"--{name}" for name in self.required_flags if name not in given]:
            raise usage_error(f'profile "{self.name}" requires {", ".join(missing)}')


@dataclass(frozen=True, slots=True)
class ProfileList:
    """A namespace's ApplicationProfiles, with the images that they run."""

    profiles: list[ApplicationProfile]
    images: dict[str, str] | None
    """Each JobTemplate's first image, by its name. None if the user may not list JobTemplates."""


async def list_profiles(session: Session) -> ProfileList:
    profiles = await session.client.list(APPLICATION_PROFILE, session.namespace)
    templates = await session.list_if_allowed(JOB_TEMPLATE, session.namespace)
    if templates is None:
        return ProfileList(profiles, None)
    images = {
        name_of(template): _first_container(template).get("image") or "" for template in templates
    }
    return ProfileList(profiles, images)


def _first_container(template: JobTemplate) -> Container:
    """Returns an empty dict if the JobTemplate is malformed or has no container."""
    if not has_shape(template, _TEMPLATE):
        return {}
    containers = _job_in(template)["spec"]["template"]["spec"]["containers"]
    return containers[0] if containers else {}


def modes_of(profile: ApplicationProfile) -> dict[str, SupportedMode]:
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
    reading_bundles = (
        session.require(VOLUME_BUNDLE, bundle, otherwise=next_step)
        for bundle in profile["spec"].get("volumeBundles") or ()
    )
    template, bundles = await asyncio.gather(
        session.require(JOB_TEMPLATE, mode["template"], otherwise=next_step),
        asyncio.gather(*reading_bundles),
    )
    if not _first_container(template):
        cause = f"JobTemplate {name_of(template)} has no container, or is not a valid Job"
        raise KfleetError(cause, next_step)
    for bundle in bundles:
        if not has_shape(bundle, _BUNDLE):
            lacks = "a volume or variable with no name, or a mount with no name or mountPath"
            raise KfleetError(f"VolumeBundle {name_of(bundle)} has {lacks}", next_step)
    job = build_from_template(name, mode_name, template, bundles)
    _add_kjob_variables(job, name, session.namespace)
    if folder := annotations_of(profile).get(keys.UPLOAD):
        job["metadata"]["annotations"][keys.UPLOAD] = folder
    return Profile(name, job, tuple(mode.get("requiredFlags") or ()))


def build_from_template(
    profile: str, mode: str, template: JobTemplate, bundles: Sequence[VolumeBundle]
) -> MutableJob:
    """Builds a Job from a JobTemplate, and adds the VolumeBundles to each of its containers."""
    job = _job_in(template)
    own = {f"{KJOB_GROUP}/profile": profile[:63].rstrip(".-"), f"{KJOB_GROUP}/mode": mode}
    job["metadata"] = {
        "generateName": f"{name_stem(profile)}-",
        "labels": {**labels_of(job), **own},
        "annotations": dict(annotations_of(job)),
    }
    pod = job["spec"]["template"]["spec"]
    pod.setdefault("restartPolicy", "Never")
    for bundle in bundles:
        _add_bundle(pod, bundle)
    return job


def _job_in(template: JobTemplate) -> MutableJob:
    """Copies the Job out of a JobTemplate that has the shape `_TEMPLATE`."""
    source = editable(template)["template"]
    # The CRD accepts any content here, so the generated types leave it untyped.
    return {
        "apiVersion": JOB.api_version,
        "kind": JOB.name,
        "metadata": cast(MutableObjectMeta, source.get("metadata") or {}),
        "spec": cast(MutableJobSpec, source["spec"]),
    }


def _add_bundle(pod: MutablePodSpec, bundle: VolumeBundle) -> None:
    """Adds the volumes, mounts and variables of a VolumeBundle that has the shape `_BUNDLE`."""
    content = editable(bundle).get("spec") or {}
    if volumes := content.get("volumes"):
        pod["volumes"] = _merged(pod.get("volumes"), volumes, "name")
    mounts = cast(list[MutableVolumeMount], content.get("containerVolumeMounts"))
    for container in _containers_of(pod):
        if mounts:
            container["volumeMounts"] = _merged(container.get("volumeMounts"), mounts, "mountPath")
        add_variables(container, cast(list[MutableEnvVar], content.get("envVars")))


def add_variables(container: MutableContainer, variables: list[MutableEnvVar] | None) -> None:
    """Appends environment variables. Each replaces one with the same name, in its position."""
    if variables:
        container["env"] = _merged(container.get("env"), variables, "name")


def _merged(entries: list[_Entry] | None, added: list[_Entry], key: str) -> list[_Entry]:
    """Returns the entries with copies of those added. An added one replaces one with its key."""
    return list({entry[key]: entry for entry in (*(entries or ()), *clone(added))}.values())


def _containers_of(pod: MutablePodSpec) -> list[MutableContainer]:
    return [*pod["containers"], *(pod.get("initContainers") or ())]


def set_resources(container: MutableContainer, resources: ResourceRequirements) -> None:
    """Merges in requests and limits. A template's limit is set to the new request, to allow it."""
    own = container["resources"] = container.get("resources") or {}
    requests, limits = resources.get("requests", {}), own.get("limits") or {}
    own["requests"] = {**(own.get("requests") or {}), **requests}
    followed = {name: requests[name] for name in limits if name in requests}
    if limits := {**limits, **followed, **resources.get("limits", {})}:
        own["limits"] = limits


def _add_kjob_variables(job: MutableJob, profile: str, namespace: str) -> None:
    """Sets the environment variables that kjob sets, which templates use to name folders."""
    user, stamp = local_user(), format_time(time.time())
    values = {
        "USER_ID": user,
        "TASK_NAME": f"{namespace}_{profile}",
        "TASK_ID": f"{user}_{stamp}_{namespace}_{profile}",
        "PROFILE": f"{namespace}_{profile}",
        "TIMESTAMP": stamp,
    }
    for container in _containers_of(job["spec"]["template"]["spec"]):
        # They come first, so that the template's own can refer to them or replace them.
        own = container.get("env")
        container["env"] = [{"name": key, "value": as_literal(values[key])} for key in values]
        add_variables(container, own)
