"""Reads the parameters of a request for records or usage. What is invalid gets a 400."""

import re
from collections.abc import Collection, Mapping
from datetime import date

from dispatcher.api.formats.selectors import LabelSelector, parse_selector
from dispatcher.api.formats.times import parse_time
from dispatcher.api.metadata.notify import parse_destinations
from dispatcher.api.reports.records import GROUPINGS, JOB_STATES, MAX_PAGE
from dispatcher.kube.errors import ApiError
from manager.archive.history.database.job_queries import JobQuery
from manager.archive.history.database.usage_queries import UsageQuery

Query = Mapping[str, str]

JOB_PARAMETERS = (
    *("since", "until", "state", "user", "queue", "worker", "number", "name", "uid", "gone"),
    *("labelSelector", "limit", "continue", "manifests", "kind", "words"),
)
USAGE_PARAMETERS = ("since", "until", "by", "user", "queue", "worker")

_MAX_VALUES = 200
_MAX_WORDS = 16


def _invalid(name: str, form: str) -> ApiError:
    return ApiError(400, "BadRequest", f"{name} must be {form}")


def job_query(query: Query, namespaces: Collection[str] | None) -> JobQuery:
    numbers = _values(query, "number")
    if not all(re.fullmatch("[0-9]{1,15}", number) for number in numbers):
        raise _invalid("number", "whole numbers, separated by commas")
    return JobQuery(
        namespaces,
        since=_time(query, "since"),
        until=_time(query, "until"),
        states=_choices(query, "state", JOB_STATES),
        users=_users(query),
        queues=_values(query, "queue"),
        workers=_values(query, "worker"),
        numbers=list(map(int, numbers)),
        kinds=_values(query, "kind"),
        words=_values(query, "words", " ")[:_MAX_WORDS],
        name=_name(query),
        uid_prefix=query.get("uid", ""),
        selector=_selector(query),
        gone=switch(query, "gone") if query.get("gone") else None,
        limit=limit(query, 100, MAX_PAGE),
        after=_position(query),
    )


def usage_query(query: Query, namespaces: Collection[str] | None) -> UsageQuery:
    default = UsageQuery()
    return UsageQuery(
        _day(query, "since") or default.since,
        _day(query, "until") or default.until,
        _choices(query, "by", GROUPINGS),
        namespaces,
        _users(query) or None,
        _values(query, "queue") or None,
        _values(query, "worker") or None,
    )


def destinations(query: Query) -> tuple[str, ...]:
    """An empty name stands for where a job's messages go by default."""
    try:
        return parse_destinations(query["to"]) if query.get("to") else ("",)
    except ValueError as error:
        raise ApiError(400, "BadRequest", f"to {error}") from None


def limit(query: Query, default: int, most: int) -> int:
    text = query.get("limit") or str(default)
    if not re.fullmatch("[1-9][0-9]{0,8}", text):
        raise _invalid("limit", "a whole number from 1")
    return min(int(text), most)


def switch(query: Query, name: str) -> bool:
    if query.get(name, "") not in ("", "true", "false"):
        raise _invalid(name, "true or false")
    return query.get(name) == "true"


def pod_position(query: Query) -> tuple[int, str]:
    found = re.fullmatch("([0-9]{1,18}):(.*)", query.get("continue") or "0:")
    if found is None:
        raise _invalid("continue", "the value that the previous page gave")
    return int(found[1]), found[2]


def _position(query: Query) -> tuple[float, int] | None:
    if not query.get("continue"):
        return None
    found = re.fullmatch(r"([0-9]{1,18}(?:\.[0-9]{1,20})?):([0-9]{1,18})", query["continue"])
    if found is None:
        raise _invalid("continue", "the value that the previous page gave")
    return float(found[1]), int(found[2])


def _values(query: Query, name: str, separator: str = ",") -> list[str]:
    values = list(dict.fromkeys(filter(None, query.get(name, "").split(separator))))
    if len(values) > _MAX_VALUES:
        raise _invalid(name, f"at most {_MAX_VALUES} values")
    return values


def _users(query: Query) -> list[str]:
    """A user's name may hold a comma, so several are given on separate lines."""
    return _values(query, "user", "\n")


def _choices(query: Query, name: str, known: Collection[str]) -> list[str]:
    values = _values(query, name)
    if not set(values) <= set(known):
        raise _invalid(name, f"some of {', '.join(known)}")
    return values


def _name(query: Query) -> str:
    name = query.get("name", "")
    if len(name) > 253 or name.count("*") > 4:
        raise _invalid("name", "at most 253 characters, of which at most 4 are *")
    return name


def _time(query: Query, name: str) -> float | None:
    try:
        return parse_time(query[name]) if query.get(name) else None
    except (ValueError, OverflowError):
        raise _invalid(name, "a time as in 2030-01-31T18:00:00Z") from None


def _day(query: Query, name: str) -> date | None:
    try:
        return date.fromisoformat(query[name]) if query.get(name) else None
    except ValueError:
        raise _invalid(name, "a day as in 2030-01-31") from None


def _selector(query: Query) -> LabelSelector | None:
    try:
        selector = parse_selector(query["labelSelector"]) if query.get("labelSelector") else None
    except ValueError as error:
        raise ApiError(400, "BadRequest", f"labelSelector {error}") from None
    if selector and any(term["operator"] in ("Gt", "Lt") for term in selector.requirements):
        raise _invalid("labelSelector", "without < and >")
    return selector
