"""The rights with which users reach into their jobs' pods, on the manager and on a worker."""

from collections.abc import Collection

from dispatcher.api.kinds import POD
from dispatcher.api.reports.pod_access import POD_METRICS, RUN_FILES
from dispatcher.api.reports.runs import RUN
from dispatcher.server.rbac.roles import Rule


def _streams(*subresources: str) -> list[Rule]:
    """A WebSocket needs `get`, and SPDY needs `create`."""
    return [Rule(POD, ("create", "get"), subresource) for subresource in subresources]


WORKER_RIGHTS = {
    "exec": _streams("exec", "attach"),
    "port-forward": _streams("portforward"),
    "top": [Rule(POD_METRICS, ("list",))],
}
"""What the manager uses on a worker for its users, by the name under which it can be withheld."""

USER_RULES = [
    *(Rule(RUN, ("create",), subresource) for subresource in ("exec", "portforward")),
    Rule(RUN_FILES, ("create",), "exec"),
    Rule(RUN, ("get",), "metrics"),
]
"""For dispatched jobs."""


def pod_rules(withheld: Collection[str] = ()) -> list[Rule]:
    """The rights on the pods themselves."""
    return [rule for name, rules in WORKER_RIGHTS.items() if name not in withheld for rule in rules]
