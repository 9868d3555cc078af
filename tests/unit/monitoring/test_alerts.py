import re
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.prometheus import ALERTS, alert_rules, dashboard_queries, find_program
from tests.reference import REPOSITORY
from tests.unit.monitoring.metric_names import exported_metrics

CASES = Path(__file__).with_name("alerts_test.yaml")


@pytest.mark.parametrize("command", [("check", "rules", ALERTS), ("test", "rules", CASES)])
def test_promtool_passes(command):
    done = subprocess.run([find_program("promtool"), *command], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("rule", alert_rules(), ids=lambda rule: rule["alert"])
def test_each_alert_has_a_runbook_and_is_seen_to_fire_and_to_keep_quiet(rule):
    name = rule["alert"]
    page, anchor = rule["annotations"]["runbook"].split("#")
    assert anchor == name.lower() and f"\n### {name}\n" in (REPOSITORY / page).read_text()
    cases = [
        c for test in yaml.safe_load(CASES.read_text())["tests"] for c in test["alert_rule_test"]
    ]
    assert {"exp_alerts" in case for case in cases if case["alertname"] == name} == {True, False}


def test_every_query_names_metrics_that_exist():
    queries = " ".join([*dashboard_queries(), *(rule["expr"] for rule in alert_rules())])
    named = re.findall(r"\b(?:kueue|kfleet)_\w+", queries)
    assert {name.removesuffix("_bucket") for name in named} <= exported_metrics()


def test_the_manual_lists_every_metric():
    page = (REPOSITORY / "docs/reference/metrics.md").read_text()
    assert set(re.findall(r"`((?:kueue|multikueue|kfleet)_\w+)`", page)) == exported_metrics()
