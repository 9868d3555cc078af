import re
from pathlib import Path

import pytest
import yaml

from dispatcher.api.config import Configuration
from dispatcher.multicluster.clusters.credentials.exec_rules import parse_exec_rule
from dispatcher.multicluster.clusters.credentials.kubeconfig import (
    KubeconfigPolicy,
    check_kubeconfig,
)
from dispatcher.server.rbac.roles import REMOTE_RULES
from tests.unit.multicluster.clusters.kubeconfigs import pem

EXAMPLES = Path(__file__).parents[4] / "kubeconfigs.example"
VALUES = {
    "CA": pem("CERTIFICATE"),
    "CERTIFICATE": pem("CERTIFICATE"),
    "KEY": pem("PRIVATE KEY"),
    "TOKEN": "abc",
}

pytestmark = pytest.mark.parametrize("worker", ["on-prem", "cloud", "gpu"])


def read(worker, name):
    text = (EXAMPLES / worker / name).read_text()
    return re.sub(r"REPLACE_WITH_(\w+)", lambda found: VALUES[found[1]], text)


def test_the_kubeconfig_passes_with_the_settings_in_its_comment(worker):
    text = read(worker, "kubeconfig.yaml")
    advised = yaml.safe_load("\n".join(re.findall(r"^#   (.*)", text, re.MULTILINE)))
    settings = Configuration.model_validate(advised or {}).kfleet.workers
    rules = [parse_exec_rule(line) for line in settings.allowed_exec_commands]
    policy = KubeconfigPolicy(rules, settings.allowed_proxies)
    secret, cluster = yaml.safe_load_all(read(worker, "secret.yaml"))

    in_secret = check_kubeconfig(secret["stringData"]["kubeconfig"].encode(), policy)

    assert in_secret == check_kubeconfig(text.encode(), policy)
    assert cluster["spec"]["clusterSource"]["kubeConfig"]["location"] == secret["metadata"]["name"]


def test_the_role_has_all_that_the_manager_needs_and_no_secret_across_the_cluster(worker):
    roles = {
        (obj["kind"], obj["metadata"]["name"]): {
            (resource, verb)
            for rule in obj["rules"]
            for resource in rule["resources"]
            for verb in rule["verbs"]
        }
        for obj in yaml.safe_load_all(read(worker, "role.yaml"))
        if "rules" in obj
    }
    needed = {(rule.resource, verb) for rule in REMOTE_RULES for verb in rule.verbs}
    assert needed <= set().union(*roles.values())

    everywhere = roles["ClusterRole", "kfleet-remote"]
    assert not {"secrets", "configmaps", "pods/log"} & {resource for resource, _ in everywhere}
    assert {right for right in everywhere if right[1] not in ("get", "list", "watch")} == {
        ("clusterroles", "bind"),
        ("rolebindings", "create"),
        ("namespaces", "create"),
    }
