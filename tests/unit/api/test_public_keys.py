import math
import re
from fractions import Fraction

import pytest

from dispatcher.api import keys
from dispatcher.api.conditions import MAX_MESSAGE, find_condition
from dispatcher.api.config import Configuration
from dispatcher.api.formats.selectors import parse_selector
from dispatcher.api.metadata import values as key_values
from dispatcher.api.metadata.public_keys import JOB, OWN_KEYS, PUBLIC_KEYS, check_keys
from dispatcher.api.reports.fleet_view import USAGE, VIEW, Share, WorkerView, read_view, write_view
from tests.reference import REPOSITORY

LABELS = {"region": "eu", "example.com/gpus": "8", "empty": ""}


def marked(annotations=(), labels=()):
    return {"metadata": {"annotations": dict(annotations), "labels": dict(labels)}}


@pytest.mark.parametrize(
    ("text", "matches"),
    [
        ("region=eu", True),
        (" region == eu ", True),
        ("region!=eu", False),
        ("zone!=a", True),
        ("region in (us, eu),!spot", True),
        ("region in(us),example.com/gpus", False),
        ("region notin (us,asia), example.com/gpus>4", True),
        ("example.com/gpus<8", False),
        ("empty=", True),
        ("spot", False),
    ],
)
def test_a_selector_means_what_it_means_to_kubectl(text, matches):
    assert parse_selector(text).matches(LABELS) is matches


@pytest.mark.parametrize(
    "text",
    [
        *("", "a=b,", "a=b=c", "a in b", "a in ()", "a in (b", "a: b", "!a=b", "a>b", "-a=b"),
        *("a=b c", "a in (b c)", "\u00e9=1", "a=" + "b" * 64, "a," * 2000 + "a"),
    ],
)
def test_a_bad_selector_is_refused_with_an_example(text):
    with pytest.raises(ValueError, match='such as "region=eu"'):
        parse_selector(text)


def test_values_are_read_exactly():
    assert key_values.parse_prices("cpu=0.1, nvidia.com/gpu = 3") == {
        "cpu": Fraction(1, 10),
        "nvidia.com/gpu": 3,
    }
    assert key_values.parse_spill_after("never") == math.inf
    assert key_values.parse_spill_after("1m30s") == 90
    assert key_values.parse_deadline("1971-01-01T01:00:00+01:00") == 365 * 24 * 3600
    assert key_values.parse_flavors("spot, a100") == ("a100", "spot")


@pytest.mark.parametrize(
    ("key", "values"),
    [
        (keys.PRICES, ["", "cpu", "cpu=-1", "cpu=nan", "cpu=1e9", "cpu=1,cpu=2", "cpu=0,5", "/=1"]),
        (keys.SPILL_AFTER, ["", "10", "-1s", "1d", "Never"]),
        (keys.DRAIN, ["", "2h", "2030-01-31", "2030-01-31T18:00:00", "0001-01-01T00:00:00Z"]),
        (keys.CORDON, ["", "two\nlines", "\x1b[31m", "x" * 257]),
        (keys.FLAVOR, ["", "A100", "a,,b", ",".join("abcdefghijklmnopq")]),
        (keys.STRATEGY_STEP, ["0", "1.5", "\u0663"]),
    ],
)
def test_a_bad_value_is_refused_with_an_example(key, values):
    for value in values:
        [finding] = check_keys(PUBLIC_KEYS[key].on[0], marked({key: value}))
        assert not finding.warning and key in finding.field and "such as" in finding.message


def test_a_key_that_would_have_no_effect_draws_a_warning():
    for obj, advice in (
        (marked({"kfleet.io/flavour": "a"}), f"did you mean {keys.FLAVOR}?"),
        (marked(labels={"kfleet.io/Spill_After": "a"}), f"did you mean {keys.SPILL_AFTER}?"),
        (marked(labels={keys.FLAVOR: "a"}), "belongs among the annotations of a job"),
        (marked({keys.ALLOWED_WORKERS: "a"}), "belongs among the annotations of a Namespace"),
    ):
        [finding] = check_keys(JOB, obj)
        assert finding.warning and advice in finding.message
    assert not list(check_keys(JOB, marked({**dict.fromkeys(OWN_KEYS, "?"), "a.io/b": "?"})))


def test_an_edit_answers_only_for_what_it_changes():
    old = marked({keys.SPILL_AFTER: "bad", "kfleet.io/unknown": "a"})
    assert not list(check_keys(JOB, old, old))


def test_a_flood_of_unknown_keys_draws_few_warnings():
    assert len(list(check_keys(JOB, marked({f"kfleet.io/{n}": "" for n in range(9000)})))) == 10


def test_the_manual_names_every_public_key():
    manual = "".join(page.read_text() for page in (REPOSITORY / "docs").rglob("*.md"))
    assert PUBLIC_KEYS.keys() - set(re.findall(r"kfleet\.io/[a-z-]+", manual)) == set()


@pytest.mark.parametrize(
    ("name", "strategy"),
    [
        ("", "all-at-once"),
        ("kueue.x-k8s.io/multikueue-dispatcher-incremental", "incremental"),
        ("kfleet.io/cheapest-first", "cheapest-first"),
        ("example.com/mine", "external"),
        ("my-dispatcher", "external"),
    ],
)
def test_the_dispatchers_name_chooses_the_strategy(name, strategy):
    configuration = Configuration.model_validate({"multiKueue": {"dispatcherName": name}})
    assert configuration.multi_kueue.strategy == strategy


@pytest.mark.parametrize("name", ["kfleet.io/cheapest", "cheapest-first", "incremental"])
def test_a_misspelt_dispatcher_is_not_taken_for_an_external_one(name):
    with pytest.raises(ValueError, match=r"kfleet\.io/cheapest-first"):
        Configuration.model_validate({"multiKueue": {"dispatcherName": name}})


def test_the_fleet_view_survives_being_stored():
    flavors = {
        "a": {"cpu": Share(500, 2000), "memory": Share(0, 1 << 30)},
        "b": {"cpu": Share(1000, 1000)},
    }
    view = WorkerView("1.34", "Agent", ["batch/job"], flavors, 2, True, "Cordoned", "why", ["x"])
    cluster = marked()
    write_view(cluster, view, 0)
    assert read_view(cluster) == view
    assert find_condition(cluster, USAGE)["message"] == "cpu 1500m/3, memory 0/1Gi"
    for unreadable in ('{"v":2}', "[1]", "{", '{"v":1,"flavors":3}'):
        find_condition(cluster, VIEW)["message"] = unreadable
        assert read_view(cluster) is None


def test_a_fleet_view_of_very_many_flavors_stays_readable():
    cluster = marked()
    write_view(cluster, WorkerView(flavors={f"f{n}": {"cpu": Share(0, 1)} for n in range(1500)}), 0)
    assert len(find_condition(cluster, VIEW)["message"]) <= MAX_MESSAGE
    assert 1000 < len(read_view(cluster).flavors) < 1500
