"""Builds the MutatingWebhookConfiguration and the ValidatingWebhookConfiguration."""

from collections.abc import Collection
from hashlib import sha256
from typing import Any

import orjson

from dispatcher.api import kinds
from dispatcher.api.config import Configuration
from dispatcher.api.objects import Json
from dispatcher.webhooks.endpoint import WEBHOOK_NAME, Endpoint
from dispatcher.webhooks.webhook import TIMEOUT_SECONDS, Refusal, Review, Webhook

CONFIGURATION_KINDS = (kinds.MUTATING_WEBHOOKS, kinds.VALIDATING_WEBHOOKS)
PROBE_ANSWER = "the probe reached kfleet"
PROBE_LABEL = "kfleet.io/probe"


async def _answer_probe(_: Review[Any]) -> None:
    raise Refusal(PROBE_ANSWER)


PROBES = {
    kind: Webhook(
        "probe", kinds.RESOURCE_FLAVOR, ("CREATE",), kind is kinds.MUTATING_WEBHOOKS, _answer_probe
    )
    for kind in CONFIGURATION_KINDS
}
"""Webhooks that a process calls by a dry run, to check that the API server can reach it."""


def build_configuration(
    kind: kinds.Kind,
    webhooks: Collection[Webhook],
    configuration: Configuration,
    endpoint: Endpoint,
    ca_bundle: str,
) -> Json | None:
    """Builds the webhook configuration of this kind. Returns None if it would be empty."""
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
    """Returns an object whose creation calls the probe webhook of a registered configuration."""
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
        "sideEffects": "NoneOnDryRun" if webhook.has_side_effects else "None",
        "timeoutSeconds": TIMEOUT_SECONDS if webhook.needed else 1,
        "rules": [
            {
                "apiGroups": [kind.group],
                "apiVersions": [kind.version],
                "resources": [kind.plural],
                "operations": list(webhook.operations),
            }
            for kind in sorted(webhook.kinds, key=lambda kind: kind.plural)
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
