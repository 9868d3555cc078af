"""Every webhook, with the settings under which a process serves it.

They are found by wiring a process in each way, so that a new webhook needs no change here.
"""

from itertools import product
from unittest.mock import Mock

import orjson

from dispatcher.api.config import Configuration
from dispatcher.api.kinds import Kind
from dispatcher.api.objects import Json
from dispatcher.controller.cluster import Cluster
from dispatcher.integrations.registry import BUILT_IN_KINDS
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
    "virtualNodes": {"kfleet": {"virtualNodes": {"enabled": True}}},
}
_MARKED = {"managedJobsNamespaceSelector": {"matchLabels": {"managed": "true"}}}
_DECLARED: Json = {
    "apiVersion": "declared.group/declaredversion",
    "kind": "Declared",
    "plural": "declaredplural",
    "suspend": "spec.declaredSuspend",
    "managedBy": "spec.declaredManagedBy",
    "podSets": [{"name": "main", "template": "spec.template"}],
}
"""Placeholders, which the chart's templates replace."""
_DECLARED_OWNER = b"['declared.group', 'Declared', 'declaredplural'], "
DECLARED_KIND = Kind("declared.group", "", "", _DECLARED["plural"], True)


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


async def build_catalog() -> Json:
    """Lists each distinct webhook entry once. Wiring a process needs a running event loop.

    An item's `rules` stand beside its entry, each with the framework that must be on, or off, for
    it. Under `declared` are the items that the chart repeats for each entry of `kfleet.jobKinds`.
    """
    declared = _items([{"kfleet": {"jobKinds": [_DECLARED]}}], _DECLARED["plural"])
    frameworks = [job_kind.framework for job_kind in BUILT_IN_KINDS]
    built_in = _items([{"integrations": {"frameworks": [name]}} for name in frameworks])
    for item in built_in:
        for rule in item["rules"]:
            on = [frameworks[index] for index in rule.pop("seen")]
            off = [name for name in frameworks if name not in on]
            if off:
                [rule["if" if len(on) == 1 else "unless"]] = on if len(on) == 1 else off
    for item in declared:
        del item["rules"][0]["seen"]
    return {"webhooks": built_in, "declared": declared}


def _items(variants: list[Json], only: str = "") -> list[Json]:
    """Wires a process in every way with each variant. `only` keeps the webhooks of one resource."""
    catalog: dict[bytes, Json] = {}
    for role, admission, switch in product(_ROLES, (True, False), _SWITCHES):
        for index, variant in enumerate(variants):
            own = {**variant.get("kfleet", {}), **_SWITCHES[switch].get("kfleet", {})}
            settings = {**variant, **_MARKED, **_SWITCHES[switch], "kfleet": own}
            served = served_webhooks(role, admission, Configuration.model_validate(settings))
            for path, entry in served.items():
                rules = entry.pop("rules")
                if only and rules[0]["resources"] != [only]:
                    continue
                text = orjson.dumps(entry).replace(_DECLARED_OWNER, b"")
                key = text + orjson.dumps(rules[0]["operations"])
                item = catalog.setdefault(key, _new_item(path, orjson.loads(text)))
                item["modes"].add(role if admission else f"{role} --no-admission")
                item["switches"].add(switch)
                for rule in rules:
                    listed = item["rules"].setdefault(*rule["resources"], {"rule": rule})
                    listed.setdefault("seen", set()).add(index)
    return [
        {
            **item,
            "modes": sorted(item["modes"]),
            "switches": sorted(item["switches"]),
            "rules": [rule for _, rule in sorted(item["rules"].items())],
        }
        for item in catalog.values()
    ]


def _new_item(path: str, entry: Json) -> Json:
    """A catalog item. The chart adds the last namespace expression, which names its release."""
    return {
        "kind": CONFIGURATION_KINDS[0 if path.startswith("/mutate/") else 1].name,
        "modes": set(),
        "switches": set(),
        "rules": {},
        "managedNamespacesOnly": "matchLabels" in entry["namespaceSelector"],
        "namespaceExpressions": entry["namespaceSelector"]["matchExpressions"][:-1],
        "entry": {key: value for key, value in entry.items() if key != "namespaceSelector"},
    }
