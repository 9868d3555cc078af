"""Judges whether a worker can be used.

A probe is sent every interval, whether or not the last one has been answered. The failure threshold
counts probes and not seconds, so a manager that was itself frozen does not blame its workers.
"""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

State: TypeAlias = Literal["connecting", "healthy", "lost"]

OLDEST_VERSION = (1, 31)


@dataclass(frozen=True, slots=True)
class Health:
    state: State
    reason: str
    message: str
    since: float
    """When the state began. A new reason does not move it."""


@dataclass(frozen=True, slots=True)
class Problem:
    """The cause of a failed probe or watch, as the `Active` condition reports it."""

    reason: str
    message: str
    lasting: bool = False
    """It needs an administrator, so a new connection need not wait to report it."""


@dataclass(slots=True)
class Evidence:
    """What a worker's probes and watches have shown lately."""

    answered: bool = False
    """The latest probe to end was answered, and no loss has been declared since."""
    unanswered: int = 0
    """Probes sent since the last answer."""
    probe_problem: Problem | None = None
    watching: bool = False
    """Every required informer is synced and has a working watch."""
    unwatched: int = 0
    """Probes sent since `watching` was last true."""
    watch_problem: Problem | None = None


_SILENT = Problem("Unreachable", "the API server did not answer in time")
_NOT_SYNCED = Problem("WatchFailing", "its watches have not caught up")


def connecting(now: float) -> Health:
    return Health("connecting", "Connecting", "waiting for the worker's first answers", now)


def lost(previous: Health | None, reason: str, message: str, now: float) -> Health:
    since = previous.since if previous and previous.state == "lost" else now
    return Health("lost", reason, message, since)


def failure_threshold(probe_interval: float, probe_timeout: float) -> int:
    """How many probes may go unanswered: enough for one to time out, and two more to be tried."""
    return max(math.ceil(probe_timeout / probe_interval), 3)


def judge(previous: Health, evidence: Evidence, failure_threshold: int, now: float) -> Health:
    """Returns the worker's new health. Trouble that ends within the threshold changes nothing."""
    stale = not evidence.watching and evidence.unwatched > failure_threshold
    if evidence.unanswered > failure_threshold:
        problem: Problem | None = evidence.probe_problem or _SILENT
    elif previous.state == "healthy":
        problem = (evidence.watch_problem or _NOT_SYNCED) if stale else None
    elif evidence.answered and evidence.watching:
        return Health("healthy", "Active", "connected", now)
    else:
        problem = evidence.probe_problem or evidence.watch_problem
        if problem and previous.state == "connecting" and not (problem.lasting or stale):
            problem = None
    return lost(previous, problem.reason, problem.message, now) if problem else previous


def version_problem(version: tuple[int, int]) -> Problem | None:
    if version >= OLDEST_VERSION:
        return None
    found, oldest = ("{}.{}".format(*parts) for parts in (version, OLDEST_VERSION))
    message = f"it runs Kubernetes {found}, and a worker needs {oldest} or later"
    return Problem("UnsupportedVersion", message, lasting=True)


def request_problem(status: int, reason: str, message: str, resource: str = "") -> Problem:
    """Names the cause of a failed probe, or of a failed list or watch of `resource`."""
    if status == 401:
        message = "the worker refused the credentials (401 Unauthorized): wrong or expired"
        return Problem("Unauthorized", message, lasting=True)
    if status == 403:
        return Problem("Forbidden", message, lasting=True)
    if status == 404 and resource:
        message = f"it does not serve {resource}: install the kfleet agent or Kueue there"
        return Problem("MissingAPI", message, lasting=True)
    if status == 429:
        return Problem("Throttled", "the worker refuses requests with 429 Too Many Requests")
    if status == 0 and reason == "TLS":
        return Problem("TLSFailed", message, lasting=True)
    if status == 0 and reason == "Credentials":
        return Problem("ExecFailed", message, lasting=True)
    if resource:
        return Problem("WatchFailing", f"cannot list or watch {resource}: {message}")
    return Problem("Unreachable", message)
