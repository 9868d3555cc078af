"""`KfleetError`, which gives the cause and the next step, and its exit codes."""

import difflib
from collections.abc import Callable, Iterable
from enum import IntEnum
from typing import TypeVar

from dispatcher.kube.errors import ApiError

_T = TypeVar("_T")
_MAX_LISTED = 8


class Exit(IntEnum):
    """Scripts rely on these; docs/users/command-line.md lists them."""

    FAILED = 1
    USAGE = 2
    NOT_FOUND = 3
    FORBIDDEN = 4
    UNREACHABLE = 5
    TIMEOUT = 124


class KfleetError(Exception):
    def __init__(self, cause: str, next_step: str = "", exit_code: int = Exit.FAILED) -> None:
        super().__init__(f"{cause.rstrip('.')}. {next_step}" if next_step else cause)
        self.exit_code = exit_code


def usage_error(cause: str, next_step: str = "") -> KfleetError:
    return KfleetError(cause, next_step, Exit.USAGE)


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence with the nearest name, or else with all of them if they are few."""
    names = sorted(set(known))
    longer = [other for other in names if name and other.startswith(name)]
    if nearest := difflib.get_close_matches(name, names, n=1) or longer:
        return f'Did you mean "{nearest[0]}"?'
    return f"Choose from: {', '.join(names)}." if 0 < len(names) <= _MAX_LISTED else ""


def not_found(
    what: str, name: str, known: Iterable[str], *, namespace: str = "", otherwise: str = ""
) -> KfleetError:
    where = f' in namespace "{namespace}"' if namespace else ""
    next_step = suggest(name, known) or otherwise
    return KfleetError(f'there is no {what} "{name}"{where}', next_step, Exit.NOT_FOUND)


def from_api_error(error: ApiError, server: str) -> KfleetError:
    if error.status == 0 or error.status in (502, 503, 504):
        return KfleetError(
            f"{server} did not answer: {error.message}",
            "Check that the cluster is up, or choose another with --context.",
            Exit.UNREACHABLE,
        )
    if error.status == 401:
        cause = f"{server} does not accept your credentials"
        return KfleetError(cause, "Log in again, or get a new kubeconfig.", Exit.FORBIDDEN)
    if error.lacks_right:
        cause = error.message.rpartition("forbidden: ")[2]
        next_step = "Check --namespace, or ask an administrator for this right."
        return KfleetError(cause, next_step, Exit.FORBIDDEN)
    if error.is_unserved:
        next_step = "Check that --context names a cluster where kfleet is installed."
        return KfleetError(f"{server} does not serve this kind", next_step, Exit.NOT_FOUND)
    exit_code = {403: Exit.FORBIDDEN, 404: Exit.NOT_FOUND}.get(error.status, Exit.FAILED)
    return KfleetError(error.message, exit_code=exit_code)


def parse_argument(name: str, parse: Callable[[str], _T], text: str) -> _T:
    """Calls the parser, and turns its ValueError into a usage error that names the argument."""
    try:
        return parse(text)
    except ValueError as error:
        raise usage_error(f"{name} {error}") from None
