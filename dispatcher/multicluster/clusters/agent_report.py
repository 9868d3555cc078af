"""What an agent tells managers about its admission, in an annotation of its heartbeat."""

from dataclasses import dataclass

import orjson

from dispatcher.api import keys
from dispatcher.api.objects import annotations_of
from dispatcher.api.types import Lease


@dataclass(frozen=True, slots=True)
class AgentReport:
    """Only an agent that admits Workloads sends this. It honours gates and required flavors."""

    uncounted: tuple[str, ...] = ()
    """Prefixes of the resources for which a pod needs no quota of that name."""
    frameworks: tuple[str, ...] | None = None
    """The job kinds that are switched on. None if the agent does not say."""


def encode_report(report: AgentReport | None) -> str:
    return orjson.dumps(report).decode() if report else ""


def read_report(heartbeat: Lease) -> AgentReport | None:
    try:
        record = orjson.loads(annotations_of(heartbeat)[keys.ADMITS])
        uncounted, frameworks = tuple(map(str, record["uncounted"])), record.get("frameworks")
        return AgentReport(uncounted, None if frameworks is None else tuple(map(str, frameworks)))
    except (KeyError, TypeError, ValueError):
        return None
