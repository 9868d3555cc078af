import pytest

from dispatcher.api.formats.selectors import requirement_matches, selector_matches

LABELS = {"team": "blue", "gpus": "8", "empty": "", "odd": "1_0"}


def test_an_absent_selector_matches_nothing_and_an_empty_one_everything():
    assert not selector_matches(None, LABELS)
    assert selector_matches({}, {})


def test_every_part_of_a_selector_must_match():
    selector = {
        "matchLabels": {"empty": ""},
        "matchExpressions": [{"key": "team", "operator": "Exists"}],
    }
    assert selector_matches(selector, LABELS)
    assert not selector_matches(selector, {"team": "blue"})
    assert not selector_matches(selector, {"empty": ""})


@pytest.mark.parametrize(
    ("key", "operator", "values", "matches"),
    [
        ("team", "In", ["red", "blue"], True),
        ("absent", "In", [""], False),
        ("team", "NotIn", ["blue"], False),
        ("absent", "NotIn", ["blue"], True),
        ("empty", "Exists", None, True),
        ("empty", "DoesNotExist", None, False),
        ("absent", "DoesNotExist", None, True),
        ("gpus", "Gt", ["7"], True),
        ("gpus", "Gt", ["8"], False),
        ("gpus", "Lt", ["10"], True),
        ("gpus", "Gt", [], False),
        ("gpus", "Gt", ["1", "2"], False),
        ("team", "Lt", ["1"], False),
        ("odd", "Gt", ["1"], False),
        ("absent", "Lt", ["1"], False),
        ("team", "Unknown", ["blue"], False),
    ],
)
def test_operators_mean_what_they_do_in_kubernetes(key, operator, values, matches):
    requirement = {"key": key, "operator": operator, "values": values}
    assert requirement_matches(requirement, LABELS) is matches
