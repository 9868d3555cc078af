"""Every webhook, with the settings under which a process serves it.

They are found by wiring a process in each way, so that a new webhook needs no change here.
"""

from itertools import product
from unittest.mock import Mock

import orjson

from dispatcher.api.config import Configuration
from dispatcher.api.objects import Json
from dispatcher.controller.cluster import Cluster
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.kube.client import Client
from dispatcher.server.options import Role
from dispatcher.server.process import Process
from dispatcher.webhooks.configurations import CONFIGURATION_KINDS, build_configuration
from dispatcher.webhooks.endpoint import Endpoint
from manager.main import setup as set_up_manager
from worker_agent.main import setup as set_up_agent

_SETUPS = {"manager": set_up_manager, "agent": set_up_agent}
_ROLES: tuple[Role, ...] = ("manager", "agent")
_SWITCHES: dict[str, Json] = {
    "always": {},
    "manageJobsWithoutQueueName": {"manageJobsWithoutQueueName": True},
    "defaultLocalQueue": {"kfleet": {"defaultLocalQueue": True}},
}
_MARKED = {"managedJobsNamespaceSelector": {"matchLabels": {"managed": "true"}}}


def without_bundle(client_config: Json) -> Json:
    """A `clientConfig` without its `caBundle`, and without the default port 443."""
    return {
        "service": {k: v for k, v in client_config["service"].items() if (k, v) != ("port", 443)}
    }


def served_webhooks(role: Role, admission: bool, configuration: Configuration) -> dict[str, Json]:
    """The webhook entries that a process would register, by their path. No request is sent."""
    process = Process(Cluster(Client(Mock())), configuration, role, role, admission)
    _SETUPS[role](process)
    endpoint, webhooks = Endpoint(configuration.namespace), process.webhooks.values()
    built = (
        build_configuration(kind, webhooks, configuration, endpoint, "")
        for kind in CONFIGURATION_KINDS
    )
    return {
        entry["clientConfig"]["service"]["path"]: {
            **entry,
            "clientConfig": without_bundle(entry["clientConfig"]),
        }
        for configuration_object in filter(None, built)
        for entry in configuration_object["webhooks"]
    }


async def build_catalog() -> list[Json]:
    """Lists each distinct webhook entry once. Wiring a process needs a running event loop."""
    catalog: dict[bytes, Json] = {}
    for role, admission, switch, framework in product(_ROLES, (True, False), _SWITCHES, JOB_KINDS):
        settings = {"integrations": {"frameworks": [framework]}, **_MARKED, **_SWITCHES[switch]}
        served = served_webhooks(role, admission, Configuration.model_validate(settings))
        for path, entry in served.items():
            item = catalog.setdefault(orjson.dumps(entry), _new_item(path, entry))
            item["modes"].add(role if admission else f"{role} --no-admission")
            item["switches"].add(switch)
            item["framework"].add(framework)
    return [
        {
            **item,
            "modes": sorted(item["modes"]),
            "switches": sorted(item["switches"]),
            "framework": item["framework"].pop() if len(item["framework"]) == 1 else "",
        }
        for item in catalog.values()
    ]


def _new_item(path: str, entry: Json) -> Json:
    """A catalog item. The chart adds the last namespace expression, which names its release."""
    return {
        "kind": CONFIGURATION_KINDS[0 if path.startswith("/mutate/") else 1].name,
        "modes": set(),
        "switches": set(),
        "framework": set(),
        "managedNamespacesOnly": "matchLabels" in entry["namespaceSelector"],
        "namespaceExpressions": entry["namespaceSelector"]["matchExpressions"][:-1],
        "entry": {key: value for key, value in entry.items() if key != "namespaceSelector"},
    }
