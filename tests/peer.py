"""Runs the user's own Kueue program beside a sandbox cluster; see docs/operators/kueue.md."""

import base64
import os
import shutil
from pathlib import Path

import yaml

from dispatcher.api.keys import SYSTEM_NAMESPACE
from dispatcher.api.kinds import CRD, KUEUE_GROUP, MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS
from dispatcher.server.installation.install import MANAGER_KINDS, REQUIRED_KINDS, wait_until_served
from kfleet.sandbox.manifests import build
from kfleet.sandbox.servers.children import LOOPBACK, Child, ReservedPort
from kfleet.sandbox.servers.control_plane import wait_until_ready
from kfleet.sandbox.servers.processes import merged
from tests.reference import reference

SETTING = "KFLEET_KUEUE_PROGRAM"

_WEBHOOKS = "kueue-webhooks"
_BOTH = ["CREATE", "UPDATE"]
_HOOKS = [
    (MUTATING_WEBHOOKS, "batch", "v1", "job", ["CREATE"], ["jobs"]),
    (MUTATING_WEBHOOKS, KUEUE_GROUP, "v1beta2", "workload", ["CREATE"], ["workloads"]),
    (MUTATING_WEBHOOKS, KUEUE_GROUP, "v1beta2", "clusterqueue", ["CREATE"], ["clusterqueues"]),
    (VALIDATING_WEBHOOKS, "batch", "v1", "job", _BOTH, ["jobs"]),
    (
        VALIDATING_WEBHOOKS,
        KUEUE_GROUP,
        "v1beta2",
        "workload",
        _BOTH,
        ["workloads", "workloads/status"],
    ),
]


def kueue_program():
    return Path(os.environ[SETTING]) if os.environ.get(SETTING) else None


async def install_upstream_crds(cluster):
    """Only v1beta2 is served, as these files lack the stanza that has Kueue convert."""
    await cluster.create_namespace(SYSTEM_NAMESPACE)
    for file in sorted(reference("crds/kueue").glob("*.yaml")):
        crd = yaml.load(file.read_bytes(), yaml.CSafeLoader)
        crd["spec"]["versions"] = [v for v in crd["spec"]["versions"] if v["name"] == "v1beta2"]
        await cluster.client.create(CRD, crd)
    await wait_until_served(cluster.client, REQUIRED_KINDS + MANAGER_KINDS, 60, "wait longer")
    await cluster.restart_controller_manager()


class Kueue(Child):
    def __init__(self, cluster):
        super().__init__("kueue", cluster.folder)
        self.cluster = cluster
        self._health, self._webhook = ReservedPort(), ReservedPort()

    async def start(self, changes=None):
        cluster = self.cluster
        health, webhook = self._health, self._webhook
        certificates = cluster.folder / "kueue-certificates"
        certificates.mkdir(exist_ok=True)
        shutil.copy(cluster.certificate_file, certificates / "tls.crt")
        shutil.copy(cluster.key_file, certificates / "tls.key")
        configuration = {
            "apiVersion": "config.kueue.x-k8s.io/v1beta2",
            "kind": "Configuration",
            "health": {"healthProbeBindAddress": health.address},
            "metrics": {"bindAddress": "0"},
            "webhook": {"host": LOOPBACK, "port": webhook.number, "certDir": str(certificates)},
            "internalCertManagement": {"enable": False},
            "leaderElection": {
                "leaderElect": True,
                "resourceName": "c1f6bfd2.kueue.x-k8s.io",
                "resourceNamespace": SYSTEM_NAMESPACE,
            },
            "clientConnection": {"qps": 1000, "burst": 1000},
            "controller": {
                "groupKindConcurrency": {"Job.batch": 10, f"Workload.{KUEUE_GROUP}": 10}
            },
            "integrations": {"frameworks": ["batch/job"]},
            "featureGates": {"VisibilityOnDemand": False},
        }
        file = cluster.folder / "kueue.yaml"
        file.write_text(yaml.safe_dump(merged(configuration, changes or {})))
        # The program's name is the field manager of its writes.
        program = cluster.folder / "kueue"
        if not program.exists():
            program.symlink_to(kueue_program().resolve())
        await self.spawn(
            [program, f"--config={file}", "--zap-log-level=error"],
            {"KUBECONFIG": str(cluster.kubeconfig)},
        )
        await wait_until_ready(self, f"http://{health.address}/readyz")
        for kind in (MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS):
            hooks = [self._hook(webhook, *hook) for hook in _HOOKS if hook[0] is kind]
            await cluster.client.apply(kind, build(kind, _WEBHOOKS, webhooks=hooks))

    async def uninstall(self):
        for kind in (MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS):
            await self.cluster.client.delete(kind, "", _WEBHOOKS)
        await self.stop()

    def _hook(self, port, kind, group, version, name, operations, resources):
        verb = "mutate" if kind is MUTATING_WEBHOOKS else "validate"
        url = f"https://{port.address}/{verb}-{group.replace('.', '-')}-{version}-{name}"
        authority = base64.b64encode(self.cluster.certificate_file.read_bytes()).decode()
        rule = {"apiGroups": [group], "apiVersions": [version], "resources": resources}
        return {
            "name": f"{name}.{KUEUE_GROUP}",
            "clientConfig": {"url": url, "caBundle": authority},
            "rules": [{**rule, "operations": operations}],
            "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
        }
