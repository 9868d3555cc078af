"""The objects that tell the API server which webhooks to call, and where."""

from collections.abc import Collection
from dataclasses import dataclass
from hashlib import sha256

import orjson

from dispatcher.api import kinds
from dispatcher.api.config import Configuration
from dispatcher.api.objects import Json
from dispatcher.server.options import Address
from dispatcher.webhooks.server import TIMEOUT_SECONDS
from dispatcher.webhooks.webhook import Refusal, Review, Webhook

WEBHOOK_NAME = "kfleet-webhook"
"""Of both configurations, the Service and the Secret. A cluster has one role at a time."""
OUTSIDE_SERVICE = "kfleet-user-api"
CONFIGURATION_KINDS = (kinds.MUTATING_WEBHOOKS, kinds.VALIDATING_WEBHOOKS)
PROBE_ANSWER = "the probe reached kfleet"
PROBE_LABEL = "kfleet.io/probe"


@dataclass(frozen=True)
class Endpoint:
    """Where the API server finds the webhooks: at `address`, or else behind a Service."""

    namespace: str
    address: Address | None = None

    @property
    def host(self) -> str:
        return self.address.host if self.address else f"{WEBHOOK_NAME}.{self.namespace}.svc"

    @property
    def names(self) -> list[str]:
        """For the certificate. An aggregated API is always called by the name of a Service."""
        outside = [f"{OUTSIDE_SERVICE}.{self.namespace}.svc"] if self.address else []
        return [self.host, *outside]

    def client_config(self, path: str, ca_bundle: str) -> Json:
        if self.address:
            return {"url": f"https://{self.address}{path}", "caBundle": ca_bundle}
        service = {"namespace": self.namespace, "name": WEBHOOK_NAME, "port": 443, "path": path}
        return {"service": service, "caBundle": ca_bundle}


async def _answer_probe(_: Review) -> None:
    raise Refusal(PROBE_ANSWER)


PROBES = {
    kind: Webhook(
        "probe", kinds.RESOURCE_FLAVOR, ("CREATE",), kind is kinds.MUTATING_WEBHOOKS, _answer_probe
    )
    for kind in CONFIGURATION_KINDS
}
"""Each is called only for the dry run with which a process checks that it can be reached."""


def build_configuration(
    kind: kinds.Kind,
    webhooks: Collection[Webhook],
    configuration: Configuration,
    endpoint: Endpoint,
    ca_bundle: str,
) -> Json | None:
    """The mutating or the validating configuration, or None if it would be empty."""
    entries = [
        _entry(webhook, configuration, endpoint.client_config(webhook.path, ca_bundle))
        for webhook in webhooks
        if webhook.mutating == (kind is kinds.MUTATING_WEBHOOKS)
    ]
    if not entries:
        return None
    if endpoint.address:
        # With the digest, a probe can only succeed once the API server has loaded these entries.
        digest = sha256(orjson.dumps(entries)).hexdigest()[:16]
        probe = PROBES[kind]
        entry = _entry(probe, configuration, endpoint.client_config(probe.path, ca_bundle))
        entries.append({**entry, "objectSelector": {"matchLabels": {PROBE_LABEL: digest}}})
    return {
        "apiVersion": kind.api_version,
        "kind": kind.name,
        "metadata": {"name": WEBHOOK_NAME},
        "webhooks": entries,
    }


def probe_for(registered: Json) -> Json | None:
    """The object whose creation calls the probe of a registered configuration."""
    for entry in registered.get("webhooks") or ():
        labels = (entry.get("objectSelector") or {}).get("matchLabels") or {}
        if PROBE_LABEL in labels:
            return {
                "apiVersion": kinds.RESOURCE_FLAVOR.api_version,
                "kind": kinds.RESOURCE_FLAVOR.name,
                "metadata": {"generateName": "kfleet-probe-", "labels": labels},
            }
    return None


def _entry(webhook: Webhook, configuration: Configuration, client_config: Json) -> Json:
    entry = {
        "name": f"{webhook.name}.kfleet.io",
        "admissionReviewVersions": ["v1"],
        "clientConfig": client_config,
        "failurePolicy": "Fail" if webhook.needed else "Ignore",
        "matchPolicy": "Equivalent",
        "sideEffects": "None",
        "timeoutSeconds": TIMEOUT_SECONDS if webhook.needed else 1,
        "rules": [
            {
                "apiGroups": [webhook.kind.group],
                "apiVersions": [webhook.kind.version],
                "resources": [webhook.kind.plural],
                "operations": list(webhook.operations),
            }
        ],
        "namespaceSelector": configuration.outside_system_namespaces(webhook.namespace_selector),
        "objectSelector": webhook.object_selector or {},
    }
    if webhook.reinvoked:
        entry["reinvocationPolicy"] = "IfNeeded"
    if webhook.match_conditions:
        entry["matchConditions"] = [
            {"name": f"condition-{number}", "expression": expression}
            for number, expression in enumerate(webhook.match_conditions, 1)
        ]
    return entry
