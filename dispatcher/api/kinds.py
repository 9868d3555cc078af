"""The Kubernetes kinds that kfleet reads or writes."""

from dataclasses import dataclass

KUEUE_GROUP = "kueue.x-k8s.io"
KUEUE_VERSION = "v1beta2"


@dataclass(frozen=True, slots=True, eq=False)
class Kind:
    """Compared by identity, which keeps cache look-ups cheap: define each kind once."""

    group: str
    version: str
    name: str
    plural: str
    namespaced: bool

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version


def _kueue(name: str, plural: str, *, namespaced: bool = False) -> Kind:
    return Kind(KUEUE_GROUP, KUEUE_VERSION, name, plural, namespaced)


ADMISSION_CHECK = _kueue("AdmissionCheck", "admissionchecks")
CLUSTER_QUEUE = _kueue("ClusterQueue", "clusterqueues")
COHORT = _kueue("Cohort", "cohorts")
LOCAL_QUEUE = _kueue("LocalQueue", "localqueues", namespaced=True)
MULTIKUEUE_CLUSTER = _kueue("MultiKueueCluster", "multikueueclusters")
MULTIKUEUE_CONFIG = _kueue("MultiKueueConfig", "multikueueconfigs")
PROVISIONING_REQUEST_CONFIG = _kueue("ProvisioningRequestConfig", "provisioningrequestconfigs")
RESOURCE_FLAVOR = _kueue("ResourceFlavor", "resourceflavors")
TOPOLOGY = _kueue("Topology", "topologies")
WORKLOAD = _kueue("Workload", "workloads", namespaced=True)
WORKLOAD_PRIORITY_CLASS = _kueue("WorkloadPriorityClass", "workloadpriorityclasses")

KJOB_GROUP = "kjobctl.x-k8s.io"
APPLICATION_PROFILE = Kind(
    KJOB_GROUP, "v1alpha1", "ApplicationProfile", "applicationprofiles", True
)
JOB_TEMPLATE = Kind(KJOB_GROUP, "v1alpha1", "JobTemplate", "jobtemplates", True)
VOLUME_BUNDLE = Kind(KJOB_GROUP, "v1alpha1", "VolumeBundle", "volumebundles", True)

CONFIG_MAP = Kind("", "v1", "ConfigMap", "configmaps", True)
EVENT = Kind("", "v1", "Event", "events", True)
LIMIT_RANGE = Kind("", "v1", "LimitRange", "limitranges", True)
NAMESPACE = Kind("", "v1", "Namespace", "namespaces", False)
NODE = Kind("", "v1", "Node", "nodes", False)
PERSISTENT_VOLUME_CLAIM = Kind("", "v1", "PersistentVolumeClaim", "persistentvolumeclaims", True)
POD = Kind("", "v1", "Pod", "pods", True)
POD_TEMPLATE = Kind("", "v1", "PodTemplate", "podtemplates", True)
SECRET = Kind("", "v1", "Secret", "secrets", True)
SERVICE = Kind("", "v1", "Service", "services", True)
SERVICE_ACCOUNT = Kind("", "v1", "ServiceAccount", "serviceaccounts", True)

CRON_JOB = Kind("batch", "v1", "CronJob", "cronjobs", True)
JOB = Kind("batch", "v1", "Job", "jobs", True)
LEASE = Kind("coordination.k8s.io", "v1", "Lease", "leases", True)
PRIORITY_CLASS = Kind("scheduling.k8s.io", "v1", "PriorityClass", "priorityclasses", False)
RUNTIME_CLASS = Kind("node.k8s.io", "v1", "RuntimeClass", "runtimeclasses", False)

JOBSET = Kind("jobset.x-k8s.io", "v1alpha2", "JobSet", "jobsets", True)
PYTORCH_JOB = Kind("kubeflow.org", "v1", "PyTorchJob", "pytorchjobs", True)
PROVISIONING_REQUEST = Kind(
    "autoscaling.x-k8s.io", "v1", "ProvisioningRequest", "provisioningrequests", True
)

API_SERVICE = Kind("apiregistration.k8s.io", "v1", "APIService", "apiservices", False)
CRD = Kind(
    "apiextensions.k8s.io", "v1", "CustomResourceDefinition", "customresourcedefinitions", False
)
MUTATING_WEBHOOKS = Kind(
    "admissionregistration.k8s.io",
    "v1",
    "MutatingWebhookConfiguration",
    "mutatingwebhookconfigurations",
    False,
)
VALIDATING_WEBHOOKS = Kind(
    "admissionregistration.k8s.io",
    "v1",
    "ValidatingWebhookConfiguration",
    "validatingwebhookconfigurations",
    False,
)
ADMISSION_POLICY = Kind(
    "admissionregistration.k8s.io",
    "v1",
    "ValidatingAdmissionPolicy",
    "validatingadmissionpolicies",
    False,
)
ADMISSION_POLICY_BINDING = Kind(
    "admissionregistration.k8s.io",
    "v1",
    "ValidatingAdmissionPolicyBinding",
    "validatingadmissionpolicybindings",
    False,
)

TOKEN_REVIEW = Kind("authentication.k8s.io", "v1", "TokenReview", "tokenreviews", False)
SELF_REVIEW = Kind("authentication.k8s.io", "v1", "SelfSubjectReview", "selfsubjectreviews", False)
ACCESS_REVIEW = Kind(
    "authorization.k8s.io", "v1", "SubjectAccessReview", "subjectaccessreviews", False
)
OWN_ACCESS_REVIEW = Kind(
    "authorization.k8s.io", "v1", "SelfSubjectAccessReview", "selfsubjectaccessreviews", False
)
OWN_USER_REVIEW = Kind(
    "authentication.k8s.io", "v1", "SelfSubjectReview", "selfsubjectreviews", False
)

_RBAC_GROUP = "rbac.authorization.k8s.io"
CLUSTER_ROLE = Kind(_RBAC_GROUP, "v1", "ClusterRole", "clusterroles", False)
CLUSTER_ROLE_BINDING = Kind(_RBAC_GROUP, "v1", "ClusterRoleBinding", "clusterrolebindings", False)
ROLE = Kind(_RBAC_GROUP, "v1", "Role", "roles", True)
ROLE_BINDING = Kind(_RBAC_GROUP, "v1", "RoleBinding", "rolebindings", True)
