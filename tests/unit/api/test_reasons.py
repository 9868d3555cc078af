"""Reasons keep their codes on the way to the user, and cost little to store."""

from string import Formatter

import orjson
import pytest

from dispatcher.api.conditions import Condition, find_condition, set_condition
from dispatcher.api.documents import dump_yaml
from dispatcher.api.objects import clone
from dispatcher.api.reasons import (
    Cause,
    Code,
    advice_for,
    causes_of,
    decode_reason,
    encode_reason,
    find_cause,
    join_reasons,
    pending_reason,
    remedy_for,
    set_pending_reason,
    shorten,
)
from dispatcher.api.reasons.advice import ADVICE
from dispatcher.api.reasons.storage import PENDING_CODES
from dispatcher.api.reports.history import HISTORY, History, read_history, write_history

STRICT = Code.BEHIND_HEAD(queue="shared")
IN_USE = Code.QUOTA_IN_USE(resource="cpu", flavor="spot", missing=2, pod_set="main")


def example(code):
    names = [name for _, name, _, _ in Formatter().parse(code.wording) if name]
    return code(**{name: f"some-{name}" for name in (*names, *code.stored_values)})


def pending(message):
    workload = {"metadata": {}}
    set_pending_reason(workload, "Pending", message, 0)
    return clone(workload)


@pytest.mark.parametrize("code", Code)
def test_every_code_survives_each_way_of_storing_it_and_has_the_values_for_its_advice(code):
    reason, workload = example(code), {"metadata": {}}
    write_history(workload, History({"w1": reason}), 0)
    for read in (
        pending_reason(pending(reason)),
        read_history(clone(workload)).reasons["w1"],
        decode_reason(clone(encode_reason(reason))),
    ):
        assert (read, causes_of(read)) == (reason, reason.causes)
        assert len(advice_for(read, "kfleet priority")) == (code in ADVICE)


def test_a_message_in_kueues_wording_stores_no_codes():
    assert [each["type"] for each in pending(IN_USE)["status"]["conditions"]] == ["QuotaReserved"]
    workload = pending(STRICT)
    assert find_condition(workload, PENDING_CODES)
    set_pending_reason(workload, "Pending", IN_USE, 0)
    assert workload == pending(IN_USE)


def test_a_message_stored_without_codes_is_shown_as_it_is_and_not_written_again():
    workload = pending(STRICT[:])
    set_pending_reason(workload, "Pending", STRICT, 5)
    assert workload == pending(STRICT[:])
    assert (pending_reason(workload), causes_of(pending_reason(workload))) == (STRICT, ())


def test_codes_are_ignored_once_another_process_has_replaced_their_message():
    workload = pending(STRICT)
    set_condition(workload, Condition("QuotaReserved", False, "Pending", IN_USE), 0)
    assert causes_of(pending_reason(workload)) == (Cause(Code.QUOTA_IN_USE, ("cpu",)),)
    history = History()
    history.summarize(join_reasons([Code.AWAITS_WORKER(), "Waiting for a worker. ", STRICT]))
    assert causes_of(history.with_codes(f"Waiting for a worker. {STRICT}")) == (
        Cause(Code.AWAITS_WORKER),
    )
    assert causes_of(history.with_codes("Placed on worker w1")) == ()


def test_the_history_keeps_the_form_that_the_last_release_reads():
    workload = {"metadata": {}}
    write_history(workload, History({"w1": STRICT}), 0)
    record = orjson.loads(find_condition(workload, HISTORY)["message"])
    assert record == {"reasons": {"w1": STRICT}, "attempts": [], "codes": {"w1": [["BehindHead"]]}}


@pytest.mark.parametrize("codes", [7, [7], [[]], [["FromTheFuture"]], [["QuotaInUse"]], [[["x"]]]])
def test_unreadable_codes_leave_the_text(codes):
    read = decode_reason(["some text", codes])
    assert (read, advice_for(read, "")) == ("some text", [])


def test_a_users_words_in_a_value_are_not_taken_for_a_cause():
    cordoned = Code.CORDONED(maintenance="cordoned: exceeded quota: {0} of patience")
    assert causes_of(decode_reason(clone(encode_reason(cordoned)))) == (Cause(Code.CORDONED),)


def test_a_known_cause_replaces_the_general_code():
    assert "an exception" in remedy_for(Code.PODS_FORBIDDEN(cause="denied by policy"))
    assert "ResourceQuota team" in remedy_for(Code.PODS_FORBIDDEN(cause="exceeded quota: team, x"))
    assert "FailedCreate" in remedy_for(Code.PODS_FORBIDDEN(cause=Code.EVENTS_HIDDEN()))


def test_joining_and_shortening_keep_the_causes():
    joined = shorten(join_reasons([IN_USE, "plain", IN_USE, STRICT], "; "), 12)
    assert (joined, causes_of(joined)) == ("insufficient", (*IN_USE.causes, *STRICT.causes))


def test_stock_kueues_taint_is_recognized():
    text = "untolerated taint {spot true NoSchedule <nil>} in flavor cheap"
    assert find_cause(text, Code.UNTOLERATED_TAINT).values == ("spot",)


def test_a_reason_is_printed_as_plain_text():
    assert dump_yaml({"w1": STRICT}) == f"w1: {STRICT}\n"
