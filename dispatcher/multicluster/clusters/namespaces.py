"""Which of a worker's namespaces the fleet may use, and the RoleBinding that opens one to it.

The manager and the commands apply these rules to give a clear reason. The worker enforces the same
ones with the admission policies in `dispatcher/server/rbac/remote_account.py`.
"""

from dispatcher.api import keys
from dispatcher.api.kinds import CLUSTER_ROLE, ROLE_BINDING
from dispatcher.api.metadata.pod_security import BASELINE, RESTRICTED
from dispatcher.api.objects import Json, labels_of, name_of
from dispatcher.api.types import Namespace

RESERVED_PREFIX = "kube-"
POD_SECURITY_PREFIX = "pod-security.kubernetes.io/"
SAFE_LEVELS = (BASELINE, RESTRICTED)
"""The Pod Security levels at which a pod cannot take over its node."""


def is_reserved(name: str, system_namespace: str) -> bool:
    """Whether it belongs to Kubernetes or to kfleet itself. No label opens such a namespace."""
    return name.startswith(RESERVED_PREFIX) or name in (system_namespace, keys.SYSTEM_NAMESPACE)


def is_open_by_label(namespace: Namespace) -> bool:
    """Whether a manager created it, or the worker's administrator has labelled it."""
    labels = labels_of(namespace)
    return labels.get(keys.ALLOW_JOBS, "true" if keys.MANAGER_ID in labels else "") == "true"


def why_closed(namespace: Namespace, system_namespace: str, *, has_local_queue: bool) -> str:
    """Returns why the fleet's jobs may not run in this namespace of a worker, if they may not."""
    name = name_of(namespace)
    if is_reserved(name, system_namespace):
        return f"its namespace {name} belongs to the system, so no job may run there"
    if (value := labels_of(namespace).get(keys.ALLOW_JOBS, "true")) != "true":
        return f"its namespace {name} is closed by the label {keys.ALLOW_JOBS}={value}"
    if has_local_queue or is_open_by_label(namespace):
        return ""
    return f"it has a namespace {name} that kfleet did not create"


def allow_command(name: str) -> str:
    return f"kubectl label --overwrite namespace {name} {keys.ALLOW_JOBS}=true"


def role_binding(namespace: str, subjects: list[Json], labels: dict[str, str]) -> Json:
    role = {
        "apiGroup": CLUSTER_ROLE.group,
        "kind": CLUSTER_ROLE.name,
        "name": keys.REMOTE_JOBS_ROLE,
    }
    return {
        "apiVersion": ROLE_BINDING.api_version,
        "kind": ROLE_BINDING.name,
        "metadata": {"name": keys.REMOTE_JOBS_ROLE, "namespace": namespace, "labels": labels},
        "roleRef": role,
        "subjects": subjects,
    }
