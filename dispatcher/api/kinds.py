"""The Kubernetes kinds that kfleet reads or writes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from dispatcher.api import types

if TYPE_CHECKING:
    import typing_extensions

    T_co = typing_extensions.TypeVar("T_co", covariant=True, default=Any)
else:
    # Python 3.11 has no defaults for type variables, and only mypy needs this one.
    T_co = TypeVar("T_co", covariant=True)

KUEUE_GROUP = "kueue.x-k8s.io"
KUEUE_VERSION = "v1beta2"


@dataclass(frozen=True, slots=True, eq=False)
class Kind(Generic[T_co]):
    """A kind of object. Reading a `Kind[Workload]` gives a `Workload`, and a bare `Kind` gives Any.

    Kinds are compared by identity, which keeps cache look-ups cheap, so define each one once.
    """

    group: str
    version: str
    name: str
    plural: str
    namespaced: bool
    add_on: bool = False
    """Many clusters lack its API group, which comes with an operator or a newer Kubernetes."""

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version


def _kueue(name: str, plural: str, *, namespaced: bool = False) -> Kind:
    return Kind(KUEUE_GROUP, KUEUE_VERSION, name, plural, namespaced)


ADMISSION_CHECK: Kind[types.AdmissionCheck] = _kueue("AdmissionCheck", "admissionchecks")
CLUSTER_QUEUE: Kind[types.ClusterQueue] = _kueue("ClusterQueue", "clusterqueues")
COHORT: Kind[types.Cohort] = _kueue("Cohort", "cohorts")
LOCAL_QUEUE: Kind[types.LocalQueue] = _kueue("LocalQueue", "localqueues", namespaced=True)
MULTIKUEUE_CLUSTER: Kind[types.MultiKueueCluster] = _kueue(
    "MultiKueueCluster", "multikueueclusters"
)
MULTIKUEUE_CONFIG: Kind[types.MultiKueueConfig] = _kueue("MultiKueueConfig", "multikueueconfigs")
PROVISIONING_REQUEST_CONFIG: Kind[types.ProvisioningRequestConfig] = _kueue(
    "ProvisioningRequestConfig", "provisioningrequestconfigs"
)
RESOURCE_FLAVOR: Kind[types.ResourceFlavor] = _kueue("ResourceFlavor", "resourceflavors")
TOPOLOGY: Kind[types.Topology] = _kueue("Topology", "topologies")
WORKLOAD: Kind[types.Workload] = _kueue("Workload", "workloads", namespaced=True)
WORKLOAD_PRIORITY_CLASS: Kind[types.WorkloadPriorityClass] = _kueue(
    "WorkloadPriorityClass", "workloadpriorityclasses"
)

BUDGET: Kind[types.Budget] = Kind("kfleet.io", "v1alpha1", "Budget", "budgets", False)

KJOB_GROUP = "kjobctl.x-k8s.io"
APPLICATION_PROFILE: Kind[types.ApplicationProfile] = Kind(
    KJOB_GROUP, "v1alpha1", "ApplicationProfile", "applicationprofiles", True
)
JOB_TEMPLATE: Kind[types.JobTemplate] = Kind(
    KJOB_GROUP, "v1alpha1", "JobTemplate", "jobtemplates", True
)
VOLUME_BUNDLE: Kind[types.VolumeBundle] = Kind(
    KJOB_GROUP, "v1alpha1", "VolumeBundle", "volumebundles", True
)

CONFIG_MAP: Kind[types.ConfigMap] = Kind("", "v1", "ConfigMap", "configmaps", True)
EVENT: Kind[types.Event] = Kind("", "v1", "Event", "events", True)
LIMIT_RANGE: Kind[types.LimitRange] = Kind("", "v1", "LimitRange", "limitranges", True)
NAMESPACE: Kind[types.Namespace] = Kind("", "v1", "Namespace", "namespaces", False)
NODE: Kind[types.Node] = Kind("", "v1", "Node", "nodes", False)
PERSISTENT_VOLUME_CLAIM: Kind[types.PersistentVolumeClaim] = Kind(
    "", "v1", "PersistentVolumeClaim", "persistentvolumeclaims", True
)
POD: Kind[types.Pod] = Kind("", "v1", "Pod", "pods", True)
QUEUED_POD: Kind[types.Pod] = Kind("", "v1", "Pod", "pods", True)
"""The plain Pods that are queued. They have a cache of their own."""
POD_JOB: Kind[types.AnyJob] = Kind("kfleet.io", "v1alpha1", "PodJob", "podjobs", True)
POD_TEMPLATE: Kind[types.PodTemplate] = Kind("", "v1", "PodTemplate", "podtemplates", True)
SECRET: Kind[types.Secret] = Kind("", "v1", "Secret", "secrets", True)
SERVICE: Kind[types.Service] = Kind("", "v1", "Service", "services", True)
SERVICE_ACCOUNT: Kind[types.ServiceAccount] = Kind(
    "", "v1", "ServiceAccount", "serviceaccounts", True
)

CRON_JOB: Kind[Any] = Kind("batch", "v1", "CronJob", "cronjobs", True)
JOB: Kind[types.Job] = Kind("batch", "v1", "Job", "jobs", True)
LEASE: Kind[types.Lease] = Kind("coordination.k8s.io", "v1", "Lease", "leases", True)
PRIORITY_CLASS: Kind[types.PriorityClass] = Kind(
    "scheduling.k8s.io", "v1", "PriorityClass", "priorityclasses", False
)
RUNTIME_CLASS: Kind[types.RuntimeClass] = Kind(
    "node.k8s.io", "v1", "RuntimeClass", "runtimeclasses", False
)


def _add_on(api_version: str, name: str, *, namespaced: bool = True) -> Kind:
    group, _, version = api_version.partition("/")
    return Kind(group, version, name, f"{name.lower()}s", namespaced, add_on=True)


_TRAINER = "trainer.kubeflow.org/v1alpha1"
JAX_JOB: Kind[types.AnyJob] = _add_on("kubeflow.org/v1", "JAXJob")
JOBSET: Kind[types.AnyJob] = _add_on("jobset.x-k8s.io/v1alpha2", "JobSet")
MPI_JOB: Kind[types.AnyJob] = _add_on("kubeflow.org/v2beta1", "MPIJob")
PADDLE_JOB: Kind[types.AnyJob] = _add_on("kubeflow.org/v1", "PaddleJob")
PYTORCH_JOB: Kind[types.AnyJob] = _add_on("kubeflow.org/v1", "PyTorchJob")
RAY_CLUSTER: Kind[types.AnyJob] = _add_on("ray.io/v1", "RayCluster")
RAY_JOB: Kind[types.AnyJob] = _add_on("ray.io/v1", "RayJob")
TF_JOB: Kind[types.AnyJob] = _add_on("kubeflow.org/v1", "TFJob")
TRAIN_JOB: Kind[types.AnyJob] = _add_on(_TRAINER, "TrainJob")
XGBOOST_JOB: Kind[types.AnyJob] = _add_on("kubeflow.org/v1", "XGBoostJob")
CLUSTER_TRAINING_RUNTIME: Kind[Any] = _add_on(_TRAINER, "ClusterTrainingRuntime", namespaced=False)
TRAINING_RUNTIME: Kind[Any] = _add_on(_TRAINER, "TrainingRuntime")
RESOURCE_CLAIM_TEMPLATE: Kind[Any] = _add_on("resource.k8s.io/v1", "ResourceClaimTemplate")

PROVISIONING_REQUEST: Kind[types.ProvisioningRequest] = Kind(
    "autoscaling.x-k8s.io", "v1", "ProvisioningRequest", "provisioningrequests", True
)

API_SERVICE: Kind[Any] = Kind("apiregistration.k8s.io", "v1", "APIService", "apiservices", False)
CERTIFICATE_REQUEST: Kind[Any] = Kind(
    "certificates.k8s.io", "v1", "CertificateSigningRequest", "certificatesigningrequests", False
)
CRD: Kind[Any] = Kind(
    "apiextensions.k8s.io", "v1", "CustomResourceDefinition", "customresourcedefinitions", False
)
MUTATING_WEBHOOKS: Kind[Any] = Kind(
    "admissionregistration.k8s.io",
    "v1",
    "MutatingWebhookConfiguration",
    "mutatingwebhookconfigurations",
    False,
)
VALIDATING_WEBHOOKS: Kind[Any] = Kind(
    "admissionregistration.k8s.io",
    "v1",
    "ValidatingWebhookConfiguration",
    "validatingwebhookconfigurations",
    False,
)
ADMISSION_POLICY: Kind[Any] = Kind(
    "admissionregistration.k8s.io",
    "v1",
    "ValidatingAdmissionPolicy",
    "validatingadmissionpolicies",
    False,
)
ADMISSION_POLICY_BINDING: Kind[Any] = Kind(
    "admissionregistration.k8s.io",
    "v1",
    "ValidatingAdmissionPolicyBinding",
    "validatingadmissionpolicybindings",
    False,
)

TOKEN_REVIEW: Kind[Any] = Kind("authentication.k8s.io", "v1", "TokenReview", "tokenreviews", False)
SELF_REVIEW: Kind[Any] = Kind(
    "authentication.k8s.io", "v1", "SelfSubjectReview", "selfsubjectreviews", False
)
ACCESS_REVIEW: Kind[Any] = Kind(
    "authorization.k8s.io", "v1", "SubjectAccessReview", "subjectaccessreviews", False
)
OWN_ACCESS_REVIEW: Kind[Any] = Kind(
    "authorization.k8s.io", "v1", "SelfSubjectAccessReview", "selfsubjectaccessreviews", False
)
OWN_USER_REVIEW: Kind[Any] = Kind(
    "authentication.k8s.io", "v1", "SelfSubjectReview", "selfsubjectreviews", False
)

_RBAC_GROUP = "rbac.authorization.k8s.io"
CLUSTER_ROLE: Kind[Any] = Kind(_RBAC_GROUP, "v1", "ClusterRole", "clusterroles", False)
CLUSTER_ROLE_BINDING: Kind[Any] = Kind(
    _RBAC_GROUP, "v1", "ClusterRoleBinding", "clusterrolebindings", False
)
ROLE: Kind[Any] = Kind(_RBAC_GROUP, "v1", "Role", "roles", True)
ROLE_BINDING: Kind[Any] = Kind(_RBAC_GROUP, "v1", "RoleBinding", "rolebindings", True)
