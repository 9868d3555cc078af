import re
from pathlib import Path

import pytest
import yaml

from dispatcher.api.configuration import Configuration
from dispatcher.fleet.exec_rules import parse_exec_rule
from dispatcher.fleet.kubeconfig import KubeconfigPolicy, check_kubeconfig
from dispatcher.runtime.roles import REMOTE_RULES
from tests.unit.fleet.kubeconfigs import pem

EXAMPLES = Path(__file__).parents[3] / "kubeconfigs.example"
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


def grants(rule, namespaced):
    return {
        (namespaced, group, resource, verb)
        for group in rule["apiGroups"]
        for resource in rule["resources"]
        for verb in rule["verbs"]
    }


def test_the_role_grants_exactly_what_the_manager_needs(worker):
    granted = [
        grants(rule, obj["kind"] == "Role")
        for obj in yaml.safe_load_all(read(worker, "role.yaml"))
        for rule in obj.get("rules", ())
    ]
    needed = [grants(rule.to_json(), rule.system_namespace_only) for rule in REMOTE_RULES]
    assert set().union(*granted) == set().union(*needed)
