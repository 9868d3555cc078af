"""The kinds of job that kfleet can queue."""

from collections.abc import Iterable

from dispatcher.api.kinds import Kind
from dispatcher.api.objects import ReadOnlyJson, labels_of, name_of
from dispatcher.api.types import AnyJob, Object
from dispatcher.integrations.batch_job import BatchJob
from dispatcher.integrations.declared import DeclaredKind
from dispatcher.integrations.jobset import JobSet
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.kubeflow import SIMPLE_KINDS, MPIJob
from dispatcher.integrations.pod_job import PodJob
from dispatcher.integrations.pytorch_job import PyTorchJob
from dispatcher.integrations.ray import RayCluster, RayJob
from dispatcher.integrations.train_job import TrainJob

BUILT_IN_KINDS: tuple[JobKind, ...] = (
    BatchJob(),
    JobSet(),
    PyTorchJob(),
    TrainJob(),
    RayJob(),
    RayCluster(),
    MPIJob(),
    *SIMPLE_KINDS,
    PodJob(),
)
JOB_KINDS: dict[str, JobKind] = {job_kind.framework: job_kind for job_kind in BUILT_IN_KINDS}
"""By framework. It gains the configuration's kinds at start, so read it late and keep no copy."""

UNSUPPORTED_KINDS = (
    Kind("ray.io", "v1", "RayService", "rayservices", True),
    Kind("sparkoperator.k8s.io", "v1beta2", "SparkApplication", "sparkapplications", True),
    Kind("workload.codeflare.dev", "v1beta2", "AppWrapper", "appwrappers", True),
    Kind("leaderworkerset.x-k8s.io", "v1", "LeaderWorkerSet", "leaderworkersets", True),
    Kind("apps", "v1", "Deployment", "deployments", True),
    Kind("apps", "v1", "StatefulSet", "statefulsets", True),
)
"""The other kinds that Kueue queues. With a queue label, one would run without quota."""

_BY_GROUP_AND_NAME = {
    (job_kind.kind.group, job_kind.kind.name): job_kind for job_kind in BUILT_IN_KINDS
}


def declare_kinds(definitions: Iterable[ReadOnlyJson]) -> None:
    """Makes the kinds of `kfleet.jobKinds` known to this program, in place of any earlier ones."""
    wanted = [DeclaredKind(definition) for definition in definitions]
    earlier = declared_kinds()
    if [job_kind.definition for job_kind in wanted] == [known.definition for known in earlier]:
        return
    for job_kind in earlier:
        del JOB_KINDS[job_kind.framework]
        del _BY_GROUP_AND_NAME[job_kind.kind.group, job_kind.kind.name]
    for job_kind in wanted:
        # A newer command may have a kind built in that its manager still declares.
        if JOB_KINDS.setdefault(job_kind.framework, job_kind) is job_kind:
            _BY_GROUP_AND_NAME[job_kind.kind.group, job_kind.kind.name] = job_kind


def declared_kinds() -> list[DeclaredKind]:
    return [
        job_kind
        for job_kind in JOB_KINDS.values()
        if isinstance(job_kind, DeclaredKind) and job_kind not in BUILT_IN_KINDS
    ]


def owner_kinds() -> list[Kind]:
    """Every kind whose jobs may have parts. The chart adds the declared ones at the front too."""
    return [job_kind.kind for job_kind in (*declared_kinds(), *BUILT_IN_KINDS)]


def kind_of_owner(reference: ReadOnlyJson | None) -> JobKind | None:
    """The job kind that an owner reference, or an object itself, names."""
    if reference is None:
        return None
    group = reference["apiVersion"].rpartition("/")[0]
    return _BY_GROUP_AND_NAME.get((group, reference["kind"]))


_PART_LABELS = frozenset(job_kind.part_label for job_kind in BUILT_IN_KINDS) - {""}


def is_marked_as_part(obj: Object) -> bool:
    """Whether a Job, or a pod's Job, was made as part of a larger job. It may have outlived it."""
    return not _PART_LABELS.isdisjoint(labels_of(obj))


def is_named_as_part(job: AnyJob) -> bool:
    """A copy that someone made of a part has its labels, but another name."""
    labels = labels_of(job)
    return is_marked_as_part(job) and any(
        job_kind.part_label in labels and job_kind.part_name(labels) == name_of(job)
        for job_kind in BUILT_IN_KINDS
    )
