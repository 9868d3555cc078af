"""One Workload and its requests for nodes.

    quota reserved -> templates, then the request -> Provisioned -> check Ready -> job starts
                                  |                                                    |
                        Failed, BookingExpired -> Retry, or Rejected <- Failed, CapacityRevoked

A request lives as long as the reservation for which it was made. The Workload owns it and its
templates, so they also go when a remote Workload loses its race and is deleted.
"""

from dataclasses import dataclass, field
from typing import Any, cast

from dispatcher.api.actions import Action, Create, RequeueAfter, delete, event, update_status
from dispatcher.api.kinds import POD_TEMPLATE, PROVISIONING_REQUEST, WORKLOAD, Kind
from dispatcher.api.objects import Key, editable, is_deleting, key_of, name_of
from dispatcher.api.store import ClusterView
from dispatcher.api.types import (
    MutableAdmissionCheckState,
    MutableWorkload,
    Object,
    PodTemplate,
    ProvisioningRequest,
    Workload,
)
from dispatcher.api.workloads import (
    by_owner,
    editable_checks,
    is_active,
    is_admitted,
    is_dispatched,
    is_evicted,
    is_finished,
    owner_value,
    set_check,
)
from dispatcher.jobframework.edits import confirm
from dispatcher.jobframework.provisioning import answers, requests
from dispatcher.jobframework.provisioning.checks import (
    MADE_KINDS,
    UnusableCheckError,
    config_of,
    provisioning_checks,
)
from dispatcher.jobframework.workload.ownership import is_controlled_by, is_remote
from dispatcher.jobframework.workload.requeue import holds_quota
from dispatcher.jobframework.workload.templates import ConflictError, MissingFlavorError

_MISSING_FLAVOR_RETRY = 5.0
_INVALID = (400, 413, 422)


@dataclass(frozen=True, slots=True)
class CreateForCheck:
    """A create whose refusal is shown on a check; see `show_refusal`."""

    check: str
    create: Create


@dataclass(slots=True)
class _Plan:
    workload: MutableWorkload
    """Edited in place."""
    made: dict[Kind, dict[str, Any]]
    now: float
    kept: set[tuple[Kind, str]] = field(default_factory=set)
    steps: list[Action | CreateForCheck] = field(default_factory=list)

    def keep(self, name: str) -> ProvisioningRequest | None:
        """Spares the request of this name and its templates, and returns it if it exists."""
        request: ProvisioningRequest | None = self.made[PROVISIONING_REQUEST].get(name)
        if request is not None:
            self.kept.add((PROVISIONING_REQUEST, name))
            self.kept.update(
                (POD_TEMPLATE, template_name) for template_name in requests.template_names(request)
            )
        return request

    def deletions(self) -> list[Action]:
        return [
            delete(kind, obj)
            for kind, objects in self.made.items()
            for name, obj in objects.items()
            if (kind, name) not in self.kept and not is_deleting(obj)
        ]


def decide_provisioning(view: ClusterView, key: Key, now: float) -> list[Action | CreateForCheck]:
    stored = view.get(WORKLOAD, *key)
    if stored is None or is_deleting(stored):
        return []
    plan = _Plan(
        editable(stored), {kind: _made_for(view, kind, stored) for kind in MADE_KINDS}, now
    )
    if holds_quota(stored) and not is_finished(stored):
        if is_evicted(stored) or not is_active(stored):
            return []  # Its pods keep their nodes until they have stopped.
        ours = provisioning_checks(view)
        for check in editable_checks(plan.workload):
            if check["name"] in ours:
                _follow(view, plan, check)
            else:
                plan.keep(answers.consumed_request(check))
    write, deletions = update_status(WORKLOAD, stored, plan.workload), plan.deletions()
    if deletions and not write:
        # A stale Workload must not cost a newer reservation its nodes.
        write = [confirm(WORKLOAD, stored)]
    return [*write, *deletions, *plan.steps]


def show_refusal(
    view: ClusterView, key: Key, ask: CreateForCheck, status: int, cause: str, now: float
) -> list[Action]:
    """What is invalid stays so. Anything else, such as a missing permission, is tried again."""
    stored = view.get(WORKLOAD, *key)
    if (
        stored is None
        or not is_controlled_by(cast(Object, ask.create.body), stored)
        or not holds_quota(stored)
    ):
        return []
    edited = editable(stored)
    message = f"The {ask.create.kind.name} was refused: {cause}"
    for check in editable_checks(edited):
        if (check["name"], check["state"]) != (ask.check, "Pending"):
            continue
        if status in _INVALID:
            answers.reject(check, message, now)
        else:
            set_check(check, "Pending", message, now)
    return update_status(WORKLOAD, stored, edited)


def _made_for(view: ClusterView, kind: Kind, workload: Workload) -> dict[str, Any]:
    found = view.find(kind, by_owner, owner_value(WORKLOAD.name, *key_of(workload)))
    return {name_of(owned): owned for owned in found if is_controlled_by(owned, workload)}


def _follow(view: ClusterView, plan: _Plan, check: MutableAdmissionCheckState) -> None:
    name = answers.consumed_request(check) or requests.request_name(plan.workload, check["name"])
    if check["state"] != "Pending":
        request = plan.keep(name)
        if check["state"] == "Ready" and answers.consumed_request(check):
            _follow_granted(view, plan, check, request)
    elif is_dispatched(plan.workload):
        set_check(check, "Ready", "The job runs on a worker, so it needs no node here", plan.now)
    else:
        try:
            _follow_pending(view, plan, check, name)
        except ConflictError as error:
            answers.reject(check, str(error), plan.now)
        except (UnusableCheckError, MissingFlavorError) as error:
            plan.keep(name)
            set_check(check, "Pending", f"No nodes can be requested: {error}", plan.now)
            if isinstance(error, MissingFlavorError):
                plan.steps.append(RequeueAfter(_MISSING_FLAVOR_RETRY))


def _follow_granted(
    view: ClusterView,
    plan: _Plan,
    check: MutableAdmissionCheckState,
    request: ProvisioningRequest | None,
) -> None:
    admitted = is_admitted(plan.workload)
    if request is None:
        # The autoscaler deletes old requests, which means nothing to pods that run.
        if not admitted and view.synced(PROVISIONING_REQUEST):
            set_check(check, "Pending", "The ProvisioningRequest was deleted", plan.now)
            del check["podSetUpdates"]
        return
    try:
        config = config_of(view, check["name"])
    except UnusableCheckError:
        config = {}
    if not answers.take_bad_news(plan.workload, check, request, config, plan.now) and admitted:
        check.pop("retryCount", None)


def _follow_pending(
    view: ClusterView, plan: _Plan, check: MutableAdmissionCheckState, name: str
) -> None:
    workload, config = plan.workload, config_of(view, check["name"])
    groups = requests.groups_of(view, workload, config)
    if not groups:
        set_check(check, "Ready", "No pod uses a resource that this check manages", plan.now)
        return
    wanted = requests.build_request(workload, name, config, groups)
    request = plan.made[PROVISIONING_REQUEST].get(name)
    if request is None:
        _ask(plan, check["name"], wanted, requests.build_templates(workload, name, groups))
    elif is_deleting(request) or request["spec"] != wanted["spec"]:
        # A request cannot be edited. It is not kept, and is made afresh once it has gone.
        set_check(check, "Pending", f"ProvisioningRequest {name} is being replaced", plan.now)
    else:
        plan.keep(name)
        if not answers.take_bad_news(workload, check, request, config, plan.now):
            answers.take_progress(check, request, config, groups, plan.now)


def _ask(
    plan: _Plan, check: str, request: ProvisioningRequest, templates: list[PodTemplate]
) -> None:
    """The templates go first, as the autoscaler fails a request that it cannot read."""
    for template in templates:
        plan.kept.add((POD_TEMPLATE, name_of(template)))
        if name_of(template) not in plan.made[POD_TEMPLATE]:
            plan.steps.append(CreateForCheck(check, Create(POD_TEMPLATE, template)))
    plan.steps.append(CreateForCheck(check, Create(PROVISIONING_REQUEST, request)))
    if not is_remote(plan.workload):
        message = f"Created ProvisioningRequest {name_of(request)}"
        plan.steps.append(event(WORKLOAD, plan.workload, "ProvisioningRequestCreated", message))
