"""The example workers' roles: what `kfleet cluster add` applies, less the renewal of a token."""

from deploy.generate.files import ROOT, Files, as_yaml
from dispatcher.api import kinds
from dispatcher.api.keys import REMOTE_ACCOUNT, SYSTEM_NAMESPACE
from dispatcher.api.objects import Json
from dispatcher.server.rbac import remote_account
from dispatcher.server.rbac.roles import service_account, subject_of

_GROUP = {"apiGroup": kinds.ROLE.group, "kind": "Group", "name": REMOTE_ACCOUNT}
_TOKEN = {
    "apiVersion": kinds.SECRET.api_version,
    "kind": kinds.SECRET.name,
    "type": "kubernetes.io/service-account-token",
    "metadata": {
        "name": f"{REMOTE_ACCOUNT}-token",
        "namespace": SYSTEM_NAMESPACE,
        "annotations": {"kubernetes.io/service-account.name": REMOTE_ACCOUNT},
    },
}
_IDENTITIES = {
    "on-prem": "Kubernetes gives the Secret a token that never expires. Delete it to revoke it.",
    "cloud": f"Map the manager's cloud identity to the group {REMOTE_ACCOUNT} (on EKS, with an "
    "access entry).",
    "gpu": f"The group {REMOTE_ACCOUNT} is the organization (O) of the client certificate.",
}


def build() -> Files:
    files = {}
    for worker, identity in _IDENTITIES.items():
        objects: list[Json] = []
        subjects = [_GROUP]
        if worker == "on-prem":
            objects = [service_account(REMOTE_ACCOUNT, SYSTEM_NAMESPACE), _TOKEN]
            subjects = [subject_of(REMOTE_ACCOUNT, SYSTEM_NAMESPACE)]
        for part in (remote_account.restrictions, remote_account.grants):
            objects += [body for _, body in part(subjects, SYSTEM_NAMESPACE)]
        header = (
            "# Apply on the worker. docs/operators/security.md explains each object.\n"
            f"# {identity}\n"
        )
        files[ROOT / "kubeconfigs.example" / worker / "role.yaml"] = header + as_yaml(*objects)
    return files
