import codecs
import json
import random
import time
from pathlib import Path

import pytest
import yaml

from dispatcher.api.config import Configuration, ConfigurationError, parse_configuration
from dispatcher.api.config.parse import MAX_BYTES, key_paths
from dispatcher.api.config.values import parse_duration
from dispatcher.api.formats.selectors import selector_matches

MANUAL = Path(__file__).parents[3] / "docs/reference/configuration.md"
EXAMPLE = MANUAL.read_text().split("```yaml\n")[1].split("```")[0]


def parse(body, version="v1beta2"):
    header = f"apiVersion: config.kueue.x-k8s.io/{version}\nkind: Configuration\n"
    return parse_configuration((header + body).encode())


def refusal(body, version="v1beta2"):
    with pytest.raises(ConfigurationError) as caught:
        parse(body, version)
    return str(caught.value)


@pytest.mark.parametrize("version", ["v1beta1", "v1beta2"])
@pytest.mark.parametrize("body", ["", "multiKueue:\nkfleet:\n  logLevel: null"])
def test_absent_and_null_keys_take_their_defaults(body, version):
    configuration, warnings = parse(body, version)
    assert (configuration, warnings) == (Configuration(), [])
    assert configuration.integrations.frameworks == ["batch/job"]
    assert configuration.multi_kueue.worker_lost_timeout == 900
    assert configuration.wait_for_pods_ready is configuration.fair_sharing is None


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("1h30m", 5400),
        ("1m0.5s", 60.5),
        ("250ms", 0.25),
        ("1ms1s", 1.001),
        ("+.5h", 1800),
        ("3\u00b5s", 3e-6),
        ("0", 0),
        (0, 0),
    ],
)
def test_durations_are_read_as_go_reads_them(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize(
    "text", ["", "5", 5, "1d", "5 s", "s", "-1s", "1s2", False, "9" * 30 + "h"]
)
def test_other_durations_are_refused(text):
    with pytest.raises(ValueError, match=r"duration|negative"):
        parse_duration(text)


def test_v1beta1_switches_features_with_enable_and_then_blocks_admission():
    on, _ = parse("waitForPodsReady: {enable: true}\nfairSharing: {enable: true}", "v1beta1")
    assert on.wait_for_pods_ready.block_admission
    assert len(on.fair_sharing.preemption_strategies) == 2

    off, warnings = parse("waitForPodsReady: {timeout: 1m}\nfairSharing: {enable: no}", "v1beta1")
    assert off.wait_for_pods_ready is off.fair_sharing is None
    assert warnings == ["waitForPodsReady has no effect without waitForPodsReady.enable: true"]


def test_v1beta2_switches_features_by_their_presence():
    configuration, _ = parse("waitForPodsReady: {}\nfairSharing: {}")
    assert not configuration.wait_for_pods_ready.block_admission
    assert configuration.fair_sharing is not None


@pytest.mark.parametrize(
    ("stated", "seconds"), [("", 60), ("recoveryTimeout: 5s", 5), ("recoveryTimeout: 0s", None)]
)
def test_the_recovery_timeout_follows_the_timeout_unless_stated(stated, seconds):
    configuration, _ = parse(f"waitForPodsReady: {{timeout: 1m, {stated}}}")
    assert configuration.wait_for_pods_ready.recovery_timeout == seconds


@pytest.mark.parametrize("stated", ["", "managedJobsNamespaceSelector: {matchLabels: {a: b}}"])
def test_system_namespaces_are_never_managed(stated):
    selector = parse(f"namespace: ours\n{stated}")[0].managed_jobs_namespace_selector
    managed = [
        name
        for name in ("kube-system", "ours", "team")
        if selector_matches(selector, {"kubernetes.io/metadata.name": name, "a": "b"})
    ]
    assert managed == ["team"]
    assert selector_matches(selector, {"kubernetes.io/metadata.name": "team"}) == (not stated)


def test_every_key_without_an_effect_is_named():
    _, warnings = parse(
        "health: {healthProbeBindAddress: ':8081'}\n"
        "metrics: {bindAddress: ':8443', customLabels: [{name: team}]}\n"
        "controller: {groupKindConcurrency: {Job.batch: 5}}\n"
        "featureGates: {MultiKueue: true}\n"
        "integrations: {frameworks: [batch/job, deployment]}\n"
    )
    assert [warning.split()[0] for warning in warnings[:-1]] == [
        "health.healthProbeBindAddress",
        "metrics.customLabels",
        "controller.groupKindConcurrency",
        "featureGates.MultiKueue",
    ]
    assert "deployment is not supported" in warnings[-1]


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("multikueue: {}", "did you mean multiKueue?"),
        ("multiKueue: {workerLostTimout: 1m}", "did you mean multiKueue.workerLostTimeout?"),
        ("multiKueue: {worker_lost_timeout: 1m}", "did you mean multiKueue.workerLostTimeout?"),
        ("kfleet: {workers: {probeIntervall: 1s}}", "did you mean kfleet.workers.probeInterval?"),
        ("clientConnection: {brust: 1}", "did you mean clientConnection.burst?"),
        ("onWorkerLoss: wait", "did you mean kfleet.onWorkerLoss?"),
        ("resources: {transformations: [{inptu: a}]}", "resources.transformations.input?"),
        ("waitForPodsReady: {enable: true}", "on whenever it is present"),
        ("queueVisibility: {}", "only config.kueue.x-k8s.io/v1beta1 has it"),
        ("kfleet: {massLoss: {zzz: 1}}", "the keys here are fraction, movesPerMinute"),
    ],
)
def test_an_unknown_key_is_refused_with_advice(body, advice):
    assert refusal(body).endswith(advice)


@pytest.mark.parametrize(
    ("body", "start"),
    [
        ("multiKueue: {gcInterval: 60}", "multiKueue.gcInterval: must be a duration"),
        ("multiKueue: {origin: a/b}", "multiKueue.origin: must be a label value"),
        ("multiKueue: 3", "multiKueue: must be a mapping"),
        ("namespace: Team_A", "namespace: must be a name"),
        ("manageJobsWithoutQueueName: 'false'", "manageJobsWithoutQueueName: must be a valid bool"),
        ("kfleet: {onWorkerLoss: stop}", "kfleet.onWorkerLoss: must be 'requeue', 'wait' or"),
        ("kfleet: {massLoss: {fraction: 2}}", "kfleet.massLoss.fraction: must be less"),
        ("kfleet: {workers: {probeInterval: 0s}}", "kfleet.workers.probeInterval: must be longer"),
        ("kfleet: {retry: {backoffBase: 1h}}", "kfleet.retry: backoffBase must not be longer"),
        ("leaderElection: {leaseDuration: 5s}", "leaderElection: leaseDuration (5s) must be"),
        ("resources: {transformations: [{}]}", "resources.transformations[0].input: is required"),
        (
            "resources: {transformations: [{input: a, outputs: {b: 1GB}}]}",
            "resources.transformations[0].outputs.b: '1GB' is not a quantity",
        ),
        (
            "managedJobsNamespaceSelector: {matchExpressions: [{key: a, operator: In}]}",
            "managedJobsNamespaceSelector.matchExpressions[0]: In and NotIn need values",
        ),
    ],
)
def test_a_bad_value_is_refused_by_its_key(body, start):
    assert refusal(body).startswith(start)


@pytest.mark.parametrize(
    "data",
    [
        codecs.BOM_UTF8 + EXAMPLE.encode(),
        EXAMPLE.encode("utf-16"),
        EXAMPLE.replace("\n", "\r\n").encode(),
        f"---\n{EXAMPLE}---\n".encode(),
        json.dumps(yaml.safe_load(EXAMPLE), indent="\t").encode(),
    ],
)
def test_files_as_people_save_them_read_like_clean_ones(data):
    configuration, warnings = parse_configuration(data)
    assert (configuration, warnings) == parse_configuration(EXAMPLE.encode())
    assert configuration.kfleet.on_worker_loss == "fence"


_ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30)
)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"#" * (MAX_BYTES + 1), "larger than the limit"),
        (_ALIAS_BOMB.encode(), "aliases"),
        (b"# Nothing\n", "the file is empty"),
        (b"a: [", "not valid YAML"),
        (b"- a", "not a mapping"),
        (codecs.encode(EXAMPLE.encode(), "base64"), "base64"),
        (
            codecs.encode(codecs.encode(b"# A comment\n" + EXAMPLE.encode(), "base64"), "base64"),
            "base64",
        ),
        (b"apiVersion: v1\nkind: ConfigMap", "kind: must be Configuration"),
        (b"apiVersion: config.kueue.x-k8s.io/v1\nkind: Configuration", "apiVersion: must be"),
        (b"apiversion: x\nkind: Configuration", "did you mean apiVersion?"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_configuration_is_refused_quickly(data, cause):
    started = time.process_time()
    with pytest.raises(ConfigurationError) as caught:
        parse_configuration(data)
    assert cause in str(caught.value)
    assert time.process_time() - started < 1


def test_any_value_under_any_key_is_read_or_refused_by_name():
    generator = random.Random(1)
    values = [True, -1, 2.5, 10**30, "", "x", "5s", [], [None], [[1]], [{"a": 1}], {}, {"a": [1]}]
    for path in key_paths(Configuration, ""):
        for value in values:
            for key in reversed(path.split(".")):
                value = {key: value}
            try:
                parse(yaml.safe_dump(value), generator.choice(["v1beta1", "v1beta2"]))
            except ConfigurationError as error:
                assert path.split(".")[0] in str(error)


def test_the_manual_lists_every_key():
    manual, paths = MANUAL.read_text(), list(key_paths(Configuration, ""))
    described_whole = ("managedJobsNamespaceSelector.", "resources.transformations.")
    described_whole += ("kfleet.jobKinds.", "resources.deviceClassMappings.")
    described_whole += ("metrics.localQueueMetrics.localQueueSelector.",)
    leaves = [path for path in paths if not any(other.startswith(f"{path}.") for other in paths)]
    missing = [
        path
        for path in leaves
        if f"`{path}`" not in manual and not path.startswith(described_whole)
    ]
    assert missing == []
