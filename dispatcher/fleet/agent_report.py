"""What an agent tells managers about its admission, in an annotation of its heartbeat."""

from dataclasses import dataclass

import orjson

from dispatcher.api import keys
from dispatcher.api.objects import Json, annotations_of


@dataclass(frozen=True, slots=True)
class AgentReport:
    """There is one only where the agent admits, and so honours gates and required flavors."""

    uncounted: tuple[str, ...] = ()
    """Prefixes of the resources for which a pod needs no quota of that name."""


def encode_report(report: AgentReport | None) -> str:
    return orjson.dumps({"uncounted": report.uncounted}).decode() if report else ""


def read_report(heartbeat: Json) -> AgentReport | None:
    try:
        record = orjson.loads(annotations_of(heartbeat)[keys.ADMITS])
        return AgentReport(tuple(map(str, record["uncounted"])))
    except (KeyError, TypeError, ValueError):
        return None
