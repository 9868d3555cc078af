"""What the autoscaler's conditions on a request mean for a Workload's check entry."""

from dispatcher.api import keys
from dispatcher.api.conditions import MAX_MESSAGE, find_condition, is_true
from dispatcher.api.objects import name_of, status_of
from dispatcher.api.types import (
    AdmissionCheckState,
    MutableAdmissionCheckState,
    MutablePodSetUpdate,
    ProvisioningRequest,
    ProvisioningRequestConfigSpec,
    Workload,
)
from dispatcher.api.workloads import is_admitted, set_check
from dispatcher.jobframework.provisioning.requests import Group

PROVISIONED = "Provisioned"
_MAX_DOUBLINGS = 31
# A message is repeated in conditions, and on the manager beside those of other workers.
_MAX_QUOTED = MAX_MESSAGE // 32


def take_bad_news(
    workload: Workload,
    check: MutableAdmissionCheckState,
    request: ProvisioningRequest,
    config: ProvisioningRequestConfigSpec,
    now: float,
) -> bool:
    """Returns whether the request is over."""
    if is_true(request, "Failed"):
        _retry(check, _report(request, "Failed", "failed"), config, now)
    elif is_true(request, "CapacityRevoked"):
        # The nodes are being taken away, so replacement pods would wait for ever.
        reject(check, _report(request, "CapacityRevoked", "had its capacity revoked"), now)
    elif is_true(request, "BookingExpired") and not is_admitted(workload):
        # Once the pods are on them, nodes stay without a booking.
        _retry(check, _report(request, "BookingExpired", "had its booking expire"), config, now)
    else:
        return False
    return True


def take_progress(
    check: MutableAdmissionCheckState,
    request: ProvisioningRequest,
    config: ProvisioningRequestConfigSpec,
    groups: list[Group],
    now: float,
) -> None:
    if not is_true(request, PROVISIONED):
        accepted = is_true(request, "Accepted") or find_condition(request, PROVISIONED)
        state = (
            "is being provisioned" if accepted else "has not been accepted by the autoscaler yet"
        )
        set_check(check, "Pending", _report(request, PROVISIONED, state), now)
        return
    selector, lacking = _node_selector(request, config)
    message = _report(request, PROVISIONED, "is provisioned")
    if lacking:
        message += f". It has no detail {', '.join(lacking)} with which to select its nodes"
    set_check(check, "Ready", message, now)
    annotations = {
        keys.CONSUMES_REQUEST: name_of(request),
        keys.PROVISIONING_CLASS: request["spec"]["provisioningClassName"],
    }
    update: MutablePodSetUpdate = {"annotations": annotations}
    if selector:
        update["nodeSelector"] = selector
    check["podSetUpdates"] = [
        {"name": name, **update} for group in groups for name in group.pod_sets
    ]


def consumed_request(check: AdmissionCheckState) -> str:
    """The request whose nodes a Ready check has given to the pods, if any."""
    updates = check.get("podSetUpdates") or [{}]
    name: str = (updates[0].get("annotations") or {}).get(keys.CONSUMES_REQUEST, "")
    return name


def reject(check: MutableAdmissionCheckState, message: str, now: float) -> None:
    set_check(check, "Rejected", message, now)
    # Whoever reactivates the Workload gets the whole number of retries again.
    check.pop("retryCount", None)


def _retry(
    check: MutableAdmissionCheckState,
    message: str,
    config: ProvisioningRequestConfigSpec,
    now: float,
) -> None:
    strategy, retries = config.get("retryStrategy") or {}, check.get("retryCount", 0)
    limit = strategy.get("backoffLimitCount", 3)
    if retries >= limit:
        reject(check, f"{message}; no retry is left of {max(limit, 0)}", now)
        return
    doubled = strategy.get("backoffBaseSeconds", 60) << min(retries, _MAX_DOUBLINGS)
    delay = max(0, min(doubled, strategy.get("backoffMaxSeconds", 1800)))
    set_check(check, "Retry", f"{message}; retry {retries + 1} of {limit} in {delay} s", now)
    check["requeueAfterSeconds"] = delay


def _report(request: ProvisioningRequest, condition: str, state: str) -> str:
    said = (find_condition(request, condition) or {}).get("message", "")[:_MAX_QUOTED]
    return f"ProvisioningRequest {name_of(request)} {state}" + (f": {said}" if said else "")


def _node_selector(
    request: ProvisioningRequest, config: ProvisioningRequestConfigSpec
) -> tuple[dict[str, str], list[str]]:
    """The selector, and the details for it that the autoscaler has not given."""
    details = status_of(request).get("provisioningClassDetails") or {}
    rules = (config.get("podSetUpdates") or {}).get("nodeSelector") or ()
    wanted = {rule["key"]: rule["valueFromProvisioningClassDetail"] for rule in rules}
    selector = {key: details[detail] for key, detail in wanted.items() if detail in details}
    return selector, [detail[:_MAX_QUOTED] for key, detail in wanted.items() if key not in selector]
