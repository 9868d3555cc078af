from dispatcher.api.conditions import (
    MAX_MESSAGE,
    Condition,
    find_condition,
    is_true,
    remove_condition,
    set_condition,
)
from dispatcher.api.formats.times import format_micro_time, format_time, parse_time


def test_the_transition_time_moves_only_with_the_status():
    obj = {"metadata": {"generation": 3}}
    set_condition(obj, Condition("Active", False, "First", ""), 60)
    set_condition(obj, Condition("Active", False, "Second", "why"), 120)
    assert obj["status"]["conditions"] == [
        {
            "type": "Active",
            "status": "False",
            "reason": "Second",
            "message": "why",
            "lastTransitionTime": "1970-01-01T00:01:00Z",
            "observedGeneration": 3,
        }
    ]
    set_condition(obj, Condition("Active", True, "Ready", ""), 180)
    assert is_true(obj, "Active")
    assert parse_time(find_condition(obj, "Active")["lastTransitionTime"]) == 180


def test_a_long_message_is_cut_to_the_bytes_that_kueue_allows():
    obj = {"metadata": {}}
    set_condition(obj, Condition("Active", False, "Long", "€" * MAX_MESSAGE), 0)
    assert find_condition(obj, "Active")["message"] == "€" * (MAX_MESSAGE // 3)


def test_removing_a_condition_leaves_the_others():
    obj = {"metadata": {}}
    remove_condition(obj, "A")
    for name in "AB":
        set_condition(obj, Condition(name, True, name, ""), 0)
    remove_condition(obj, "A")
    assert (is_true(obj, "A"), is_true(obj, "B")) == (False, True)


def test_times_have_the_forms_that_kubernetes_reads():
    assert format_time(1.9) == "1970-01-01T00:00:01Z"
    assert format_micro_time(1) == "1970-01-01T00:00:01.000000Z"
    assert parse_time("1970-01-01T01:00:01.5+01:00") == 1.5
