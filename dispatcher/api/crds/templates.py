"""kjob's kinds for templates. Only the command line reads them."""

from typing import Annotated, Any, Literal, TypeAlias

from pydantic import WithJsonSchema

from dispatcher.api.crds.base import AGE, BY_NAME, SET, Column, Model, Resource, size
from dispatcher.api.crds.common import ObjectName
from dispatcher.api.kinds import APPLICATION_PROFILE, JOB_TEMPLATE, VOLUME_BUNDLE

# The API server checks these parts when a Job is made from them.
_Schemaless: TypeAlias = Annotated[
    dict[str, Any], WithJsonSchema({"type": "object", "x-kubernetes-preserve-unknown-fields": True})
]
_Flag: TypeAlias = Literal[
    "array",
    "cmd",
    "completions",
    "cpus-per-task",
    "error",
    "gpus-per-task",
    "input",
    "job-name",
    "localqueue",
    "max-replicas",
    "mem",
    "mem-per-cpu",
    "mem-per-gpu",
    "mem-per-task",
    "min-replicas",
    "nodes",
    "ntasks",
    "ntasks-per-node",
    "output",
    "parallelism",
    "partition",
    "pod-template-annotation",
    "pod-template-label",
    "priority",
    "raycluster",
    "replicas",
    "request",
    "time",
]


class SupportedMode(Model):
    name: Literal["Interactive", "Job", "RayJob", "RayCluster", "Slurm"]
    """Job serves `kfleet submit`, and Slurm serves sbatch and srun. The others are for kjob."""
    template: ObjectName
    """A JobTemplate in the same namespace."""
    required_flags: Annotated[list[_Flag] | None, SET, size(0, 14)] = None
    """What a user must give."""


class ApplicationProfileSpec(Model):
    supported_modes: Annotated[list[SupportedMode], BY_NAME]
    volume_bundles: Annotated[list[ObjectName] | None, SET] = None
    """VolumeBundles in the same namespace, added to every container."""


class ApplicationProfile(Resource):
    """What a user chooses with --profile: a template for each mode, and volumes."""

    spec: ApplicationProfileSpec | None = None

    api_kind = APPLICATION_PROFILE
    short_names = ()
    columns = (Column("Volume bundles", ".spec.volumeBundles"), AGE)


class JobTemplateSpec(Model):
    metadata: _Schemaless | None = None
    """The Job's labels and annotations."""
    spec: _Schemaless
    """The spec of a batch/v1 Job."""


class JobTemplate(Resource):
    """The Job that a profile starts from."""

    template: JobTemplateSpec | None = None

    api_kind = JOB_TEMPLATE
    short_names = ()


class VolumeBundleSpec(Model):
    volumes: Annotated[list[_Schemaless], size(1, 1000)]
    container_volume_mounts: Annotated[list[_Schemaless], size(1, 1000)]
    env_vars: list[_Schemaless] | None = None


class VolumeBundle(Resource):
    """Volumes, where containers mount them, and variables that say so."""

    spec: VolumeBundleSpec | None = None

    api_kind = VOLUME_BUNDLE
    short_names = ()


TEMPLATE_RESOURCES: tuple[type[Resource], ...] = (ApplicationProfile, JobTemplate, VolumeBundle)
