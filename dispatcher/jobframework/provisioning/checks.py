"""Which AdmissionChecks are ours to answer, and whether each can work."""

from dispatcher.api import keys
from dispatcher.api.actions import Action, update_status
from dispatcher.api.conditions import Condition, set_condition
from dispatcher.api.kinds import (
    ADMISSION_CHECK,
    KUEUE_GROUP,
    POD_TEMPLATE,
    PROVISIONING_REQUEST,
    PROVISIONING_REQUEST_CONFIG,
)
from dispatcher.api.objects import editable
from dispatcher.api.queues import parameters_name
from dispatcher.api.store import ClusterView
from dispatcher.api.types import AdmissionCheck, ProvisioningRequestConfigSpec

MADE_KINDS = (PROVISIONING_REQUEST, POD_TEMPLATE)
"""A request comes before its templates, which is the order in which to delete them."""


class UnusableCheckError(Exception):
    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


def provisioning_checks(view: ClusterView) -> list[str]:
    found = view.store(ADMISSION_CHECK).keys_in(_by_controller, keys.PROVISIONING_CONTROLLER)
    return [name for _, name in found]


def config_of(view: ClusterView, check_name: str) -> ProvisioningRequestConfigSpec:
    """The spec of the check's ProvisioningRequestConfig. Raises `UnusableCheckError`."""
    kind = PROVISIONING_REQUEST_CONFIG
    name = parameters_name(view.get(ADMISSION_CHECK, "", check_name) or {}, kind)
    if not name:
        message = f"spec.parameters must name a {kind.name} of the API group {KUEUE_GROUP}"
        raise UnusableCheckError("BadParametersRef", message)
    for needed in (kind, *MADE_KINDS):
        if not view.synced(needed):
            message = (
                f"{needed.plural} of {needed.api_version} cannot be listed: the cluster lacks "
                "their CRD, or kfleet's role lacks them"
            )
            raise UnusableCheckError("NotServed", message)
    config = view.get(kind, "", name)
    if config is None or not config.get("spec"):
        state = "has no spec" if config else "does not exist"
        raise UnusableCheckError("BadParametersRef", f"{kind.name} {name} {state}")
    return config["spec"]


def decide_check(view: ClusterView, name: str, now: float) -> list[Action]:
    check = view.get(ADMISSION_CHECK, "", name)
    if check is None or name not in provisioning_checks(view):
        return []
    try:
        config_of(view, name)
        active = Condition("Active", True, "Active", "nodes are requested from the autoscaler")
    except UnusableCheckError as error:
        active = Condition("Active", False, error.reason, str(error))
    edited = editable(check)
    set_condition(edited, active, now)
    return update_status(ADMISSION_CHECK, check, edited)


def _by_controller(check: AdmissionCheck) -> tuple[str]:
    return ((check.get("spec") or {}).get("controllerName", ""),)
