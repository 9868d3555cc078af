"""Validates a request's path and query, and builds the errors that the API answers with."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from dispatcher.api.formats.names import DNS_LABEL, DNS_SUBDOMAIN
from dispatcher.api.formats.times import parse_time
from dispatcher.api.reports.runs import WORKER_UNAVAILABLE
from dispatcher.kube.errors import ApiError


def bad_request(message: str) -> ApiError:
    return ApiError(400, "BadRequest", message)


def not_found(message: str) -> ApiError:
    return ApiError(404, "NotFound", message)


def worker_unavailable(worker: str, cause: str) -> ApiError:
    return ApiError(503, WORKER_UNAVAILABLE, f"worker {worker} cannot be asked: {cause}")


@contextmanager
def worker_errors(worker: str) -> Iterator[None]:
    """Rewords a worker's errors, so that its refusal of the manager is not blamed on the user."""
    try:
        yield
    except ApiError as error:
        if error.status in (400, 404, 422):
            raise
        if error.status == 403:
            cause = f"the manager's role there lacks a right (may not {error.forbidden_request})"
            raise ApiError(500, "InternalError", f"on worker {worker}, {cause}") from None
        raise worker_unavailable(worker, error.message) from None


_NAME = (DNS_SUBDOMAIN, "a Kubernetes name")
_NUMBER = ("[0-9]{1,9}", "a whole number")
_UID = ("[0-9a-zA-Z][-0-9a-zA-Z]{0,63}", "a UID")
_SWITCH = ("true|false", "true or false")
_FORMS = {
    "namespace": (DNS_LABEL, "a namespace's name"),
    "name": _NAME,
    "kind": ("[A-Za-z]+", "a kind of job"),
    "attempt": _NUMBER,
    "index": _NUMBER,
    "failedFrom": _NUMBER,
    "limit": _NUMBER,
    "offset": _NUMBER,
    "uid": _UID,
    "archived": _SWITCH,
    "pod": _NAME,
    "podUID": _UID,
    "container": _NAME,
    "action": ("[a-z-]+", "an action"),
    "ports": _NUMBER,
    "stdin": _SWITCH,
    "tty": _SWITCH,
    "follow": _SWITCH,
    "timestamps": _SWITCH,
    "tailLines": _NUMBER,
    "sinceTime": (
        r"[0-9-]{10}T[0-9:.]{8,18}(Z|[+-][0-9:]{5})",
        "a time as in 2030-01-31T18:00:00Z",
    ),
}
_MAX_LENGTH = 253
_ADDED_BY_KUBECTL = ("timeout", "limit")

LOG_OPTIONS = ("container", "follow", "timestamps", "tailLines", "sinceTime")


def checked(
    path: Mapping[str, str], query: Mapping[str, str], allowed: tuple[str, ...]
) -> dict[str, str]:
    """Returns the validated parameters. Nothing else of a request ever reaches a worker.

    An unknown parameter is refused, because RBAC may have allowed the request only as narrowed
    by it.
    """
    for name in query:
        if name not in (*allowed, *_ADDED_BY_KUBECTL):
            known = ", ".join(allowed) or "none"
            raise bad_request(f"there is no parameter {name[:63]!r}; this takes {known}")
    values = {name: query[name] for name in allowed if query.get(name)} | dict(path)
    for name, value in values.items():
        pattern, form = _FORMS[name]
        if (
            len(value) > _MAX_LENGTH
            or not re.fullmatch(pattern, value)
            or not _is_valid_time(name, value)
        ):
            raise bad_request(f"{name} must be {form}")
    return values


def _is_valid_time(name: str, value: str) -> bool:
    try:
        return name != "sinceTime" or parse_time(value) >= 0
    except ValueError:
        return False
