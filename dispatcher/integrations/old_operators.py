"""Finds an operator too old to honour `managedBy`, which would run a dispatched job too."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from dispatcher.api import kinds
from dispatcher.api.kinds import Kind
from dispatcher.api.objects import ReadOnlyJson, controller_of, key_of, uid_of
from dispatcher.api.store import ClusterView
from dispatcher.api.types import AnyJob, Pod
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.operated import read
from dispatcher.integrations.pods import is_live

OPERATOR_POD: Kind[Pod] = Kind("", "v1", "Pod", "pods", True)
"""The pods that `OPERATOR_LABELS` selects, as a kind with a cache of its own."""
OPERATOR_LABELS = (
    "app.kubernetes.io/name in"
    " (trainer,kubeflow-trainer,jobset,kuberay,kuberay-operator,mpi-operator,training-operator)"
    ",!ray.io/cluster"
)

_TAG = re.compile(r"(?P<image>[^@]+):v?(?P<major>[0-9]{1,4})\.(?P<minor>[0-9]{1,4})[^/]*")


@dataclass(frozen=True, slots=True)
class Operator:
    name: str
    image: str
    """How the name of its image ends, in any registry."""
    oldest: tuple[int, int]
    """The first release that honours `managedBy`."""
    kinds: tuple[Kind, ...]

    @property
    def remedy(self) -> str:
        return f"upgrade {self.name} to {self.oldest[0]}.{self.oldest[1]} or later"


OPERATORS = (
    Operator("Kubeflow Trainer", "/trainer-controller-manager", (2, 3), (kinds.TRAIN_JOB,)),
    Operator("JobSet", "/jobset", (0, 5), (kinds.JOBSET,)),
    Operator("KubeRay", "kuberay/operator", (1, 3), (kinds.RAY_JOB, kinds.RAY_CLUSTER)),
    Operator("the MPI operator", "/mpi-operator", (0, 6), (kinds.MPI_JOB,)),
    Operator(
        "the training operator",
        "/training-operator",
        (1, 9),
        (kinds.PYTORCH_JOB, kinds.TF_JOB, kinds.XGBOOST_JOB, kinds.PADDLE_JOB, kinds.JAX_JOB),
    ),
)
_BY_KIND = {kind: operator for operator in OPERATORS for kind in operator.kinds}


def operator_of(kind: Kind) -> Operator | None:
    return _BY_KIND.get(kind)


def old_operators(pods: Iterable[Pod]) -> Iterator[tuple[Operator, str]]:
    """Yields each operator whose image's tag is a version that is too old, and where it runs."""
    for pod in filter(is_live, pods):
        for container in pod["spec"].get("containers") or ():
            if tag := _TAG.fullmatch(container.get("image", "")):
                version = int(tag["major"]), int(tag["minor"])
                for operator in OPERATORS:
                    if tag["image"].endswith(operator.image) and version < operator.oldest:
                        yield operator, f"pod {'/'.join(key_of(pod))} runs {container['image']}"


def changes_verdict(old: Pod | None, new: Pod | None) -> bool:
    """Whether a change to an operator's pod makes it one that is too old, or ends that."""
    was, is_now = (any(old_operators([pod] if pod else [])) for pod in (old, new))
    return was != is_now


def why_run_twice(view: ClusterView, job_kind: JobKind, job: AnyJob | None) -> str:
    """Why the manager's own cluster would run the job too, or an empty string."""
    operator = _BY_KIND.get(job_kind.kind)
    if operator is None or job is None:
        return ""
    signs = [sign for found, sign in old_operators(view.all(OPERATOR_POD)) if found is operator]
    # A tag need not tell the version. Trainer creates a JobSet even for a suspended job.
    part = view.get(kinds.JOBSET, *key_of(job)) if job_kind.kind is kinds.TRAIN_JOB else None
    if part and (controller_of(part) or {}).get("uid") == uid_of(job):
        signs.append("it has created a JobSet for this job, which must then be submitted again")
    if not signs:
        return ""
    return (
        f"The job is not dispatched, as it would run twice: the operator on the manager ignores "
        f"managedBy ({signs[0]}). An administrator must {operator.remedy}"
    )


def lacks_managed_by(job_kind: JobKind, crd: ReadOnlyJson) -> bool:
    """Whether the API server would drop the field from a job of this kind."""
    for version in crd["spec"]["versions"]:
        if version["name"] == job_kind.kind.version:
            schema = read(version, "schema", "openAPIV3Schema")
            for field in job_kind.managed_by_path:
                if field not in read(schema, "properties"):
                    return not schema.get("x-kubernetes-preserve-unknown-fields")
                schema = read(schema, "properties", field)
    return False
