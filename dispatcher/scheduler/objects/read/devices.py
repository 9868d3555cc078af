"""Computes the quota that one pod is charged for the devices that it claims through DRA."""

from collections import Counter
from collections.abc import Mapping
from fractions import Fraction

from dispatcher.api import keys, types
from dispatcher.api.formats.devices import Requests, UncountableError, decode_sent, requests_of
from dispatcher.api.formats.quantity import to_amount
from dispatcher.api.kinds import RESOURCE_CLAIM_TEMPLATE
from dispatcher.api.objects import annotations_of, key_of
from dispatcher.api.store import ClusterView
from dispatcher.scheduler.objects.read.template_schema import RequestError


def devices_per_pod(
    view: ClusterView, workload: types.Workload, spec: types.PodSpec, classes: Mapping[str, str]
) -> Counter[str]:
    """By the resource that each DeviceClass is mapped to. Raises RequestError if it is unknown.

    A remote Workload states the requests of the templates that only its winner will be sent.
    """
    sent = decode_sent(annotations_of(workload).get(keys.DEVICES, ""))
    charge: Counter[str] = Counter()
    for claim in spec.get("resourceClaims") or ():
        name = claim.get("resourceClaimTemplateName")
        if not name:
            raise RequestError(
                f"its claim {claim.get('name')} names a ResourceClaim, which jobs may share, so it "
                "cannot be counted against quota. Use resourceClaimTemplateName"
            )
        requests = sent[name] if name in sent else _stored(view, key_of(workload)[0], name)
        for alternatives in requests:
            resources = {_resource(each, classes) for each, _ in alternatives}
            if len(resources) > 1:
                raise RequestError(
                    f"ResourceClaimTemplate {name} has alternatives that count as different "
                    f"resources ({', '.join(sorted(resources))})"
                )
            for resource in resources:
                charge[resource] += to_amount(resource, Fraction(max(n for _, n in alternatives)))
    return charge


def plus(requests: Mapping[str, int], devices: Mapping[str, int]) -> dict[str, int]:
    return {**requests, **{name: n + requests.get(name, 0) for name, n in devices.items()}}


def _stored(view: ClusterView, namespace: str, name: str) -> Requests:
    template = view.get(RESOURCE_CLAIM_TEMPLATE, namespace, name)
    if template is None and view.synced(RESOURCE_CLAIM_TEMPLATE):
        raise RequestError(f"ResourceClaimTemplate {name} does not exist")
    if template is None:
        version = RESOURCE_CLAIM_TEMPLATE.api_version
        raise RequestError(f"ResourceClaimTemplate {name} has yet to be read from {version}")
    try:
        return requests_of(template)
    except UncountableError as error:
        raise RequestError(f"ResourceClaimTemplate {name}: {error}") from None


def _resource(device_class: str, mapped: Mapping[str, str]) -> str:
    if device_class not in mapped:
        raise RequestError(
            f"DeviceClass {device_class} has no quota. An administrator can add it to "
            "resources.deviceClassMappings in kfleet's configuration"
        )
    return mapped[device_class]
