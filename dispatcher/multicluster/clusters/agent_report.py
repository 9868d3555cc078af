"""What an agent tells managers about its admission, in an annotation of its heartbeat."""

from dataclasses import dataclass

import orjson

from dispatcher.api import keys
from dispatcher.api.formats.shapes import has_shape, parse_json
from dispatcher.api.objects import annotations_of
from dispatcher.api.types import Lease


@dataclass(frozen=True, slots=True)
class AgentReport:
    """Sent only by an agent that admits Workloads, and so obeys preemption gates and flavors."""

    uncounted: tuple[str, ...] = ()
    """Prefixes of the resources for which a pod needs no quota of that name."""
    frameworks: tuple[str, ...] | None = None
    """The job kinds that are switched on. None if the agent does not say."""
    answers_about_nodes: bool = False
    """Whether it tells a manager on which nodes a pod would fit."""
    closes_chunks: bool = False
    """Whether it can have a spread array's chunk finish its running tasks and start no more."""
    copies_uploads: bool = False
    """Whether it copies a sweep's upload from one pod to the others."""


def encode_report(report: AgentReport | None) -> str:
    return orjson.dumps(report).decode() if report else ""


def read_report(heartbeat: Lease) -> AgentReport | None:
    """Returns None if the heartbeat has no report, or a malformed one."""
    record = parse_json(annotations_of(heartbeat).get(keys.ADMITS, ""), {"uncounted": [str]})
    if record is None or "uncounted" not in record:
        return None
    uncounted, frameworks = tuple(record["uncounted"]), record.get("frameworks")
    if frameworks is not None and not has_shape(frameworks, [str]):
        return None
    frameworks = None if frameworks is None else tuple(frameworks)
    abilities = (
        record.get(name) is True
        for name in ("answers_about_nodes", "closes_chunks", "copies_uploads")
    )
    return AgentReport(uncounted, frameworks, *abilities)
