"""Determines which admission checks a Workload must pass.

A job's `spec.managedBy` is immutable, so whether it is dispatched was decided at submission, and no
later edit of its queue can change that. A dispatched job's Workload has the placement finalizer.
"""

from collections.abc import Collection
from dataclasses import dataclass

from dispatcher.api import keys, types
from dispatcher.api.conditions import find_condition
from dispatcher.api.kinds import ADMISSION_CHECK
from dispatcher.api.objects import controller_of, name_of, status_of
from dispatcher.api.queues import check_rules, is_dispatch_check
from dispatcher.api.store import ClusterView
from dispatcher.api.workloads import checks_of, is_dispatched, set_check
from dispatcher.scheduler.model import Inactive


@dataclass(frozen=True, slots=True)
class QueueChecks:
    """The admission checks of one ClusterQueue."""

    cluster_queue: str
    rules: tuple[tuple[str, frozenset[str]], ...]
    """Each check's name, with the flavors that it applies to. An empty set means all flavors."""
    dispatch: str
    """The check that sends jobs to workers, if there is one."""
    complete: bool
    """Whether every check exists. Until then, `dispatch` may be wrongly empty."""
    fault: Inactive | None
    provisioned_flavors: frozenset[str] = frozenset()
    """The flavors for which a check creates a ProvisioningRequest."""

    def for_flavors(self, flavors: Collection[str]) -> list[str]:
        return [name for name, only in self.rules if not only or not only.isdisjoint(flavors)]


def read_checks(view: ClusterView, queue: types.ClusterQueue) -> QueueChecks:
    groups = (queue.get("spec") or {}).get("resourceGroups") or ()
    flavors = {flavor["name"] for group in groups for flavor in group.get("flavors") or ()}
    rules = {}
    for rule in check_rules(queue):
        only = frozenset(rule.get("onFlavors") or ())
        rules[rule["name"]] = frozenset() if only >= flavors else only
    checks = {name: view.get(ADMISSION_CHECK, "", name) for name in rules}
    dispatching = [name for name, check in checks.items() if is_dispatch_check(check)]
    return QueueChecks(
        name_of(queue),
        tuple(rules.items()),
        dispatch=dispatching[0] if dispatching else "",
        complete=None not in checks.values(),
        fault=_fault(checks, dispatching, rules),
        provisioned_flavors=frozenset(
            flavor
            for name, check in checks.items()
            if ((check or {}).get("spec") or {}).get("controllerName")
            == keys.PROVISIONING_CONTROLLER
            for flavor in rules[name] or flavors
        ),
    )


def _fault(
    checks: dict[str, types.AdmissionCheck | None],
    dispatching: list[str],
    rules: dict[str, frozenset[str]],
) -> Inactive | None:
    if missing := [name for name, check in checks.items() if check is None]:
        return Inactive(
            "AdmissionCheckNotFound", f"AdmissionCheck {', '.join(missing)} does not exist"
        )
    if len(dispatching) > 1:
        return Inactive(
            "MultipleMultiKueueAdmissionChecks",
            f"only one AdmissionCheck may dispatch jobs, but {' and '.join(dispatching)} do",
        )
    if dispatching and rules[dispatching[0]]:
        return Inactive(
            "MultiKueueAdmissionCheckAppliedPerFlavor",
            f"AdmissionCheck {dispatching[0]} dispatches jobs, so it must apply to every flavor",
        )
    for name, check in checks.items():
        active = find_condition(check or {}, "Active") or {}
        if active.get("status") != "True":
            cause = active.get("message") or "its controller has not marked it Active"
            return Inactive("AdmissionCheckInactive", f"AdmissionCheck {name} is inactive: {cause}")
    return None


def dispatch_mismatch(workload: types.Workload, checks: QueueChecks) -> str:
    """Returns why the job's `managedBy` does not suit this queue, or the empty string."""
    agree = is_dispatched(workload) == bool(checks.dispatch)
    if agree or not checks.complete or controller_of(workload) is None:
        return ""
    if checks.dispatch:
        difference = "dispatches jobs to workers, but this job was submitted to run here"
    else:
        difference = "runs jobs here, but this job was submitted for dispatch to a worker"
    return (
        f"ClusterQueue {checks.cluster_queue} {difference}. Its spec.managedBy cannot be changed, "
        "so the job must be resubmitted"
    )


def wanted_checks(workload: types.Workload, checks: QueueChecks) -> list[str]:
    """Returns the queue's checks that apply to the flavors in the Workload's admission."""
    assignments = status_of(workload)["admission"].get("podSetAssignments") or ()
    flavors = {
        flavor for pod_set in assignments for flavor in (pod_set.get("flavors") or {}).values()
    }
    return checks.for_flavors(flavors)


def checks_after_edit(
    view: ClusterView, workload: types.Workload, checks: QueueChecks
) -> list[str]:
    """Like `wanted_checks`, but a Workload in a race keeps its old dispatch check."""
    wanted = wanted_checks(workload, checks)
    present = [entry["name"] for entry in checks_of(workload)]
    if not is_dispatched(workload) or checks.dispatch in present:
        return wanted
    for name in present:
        check = view.get(ADMISSION_CHECK, "", name)
        if is_dispatch_check(check) or (check is None and name not in wanted):
            return [name, *(other for other in wanted if other not in (name, checks.dispatch))]
    return wanted


def set_checks(workload: types.MutableWorkload, names: list[str], now: float) -> None:
    """Sets `status.admissionChecks` to these names. Existing entries keep their state."""
    entries = [
        entry for entry in workload["status"].get("admissionChecks") or () if entry["name"] in names
    ]
    present = {entry["name"] for entry in entries}
    for name in names:
        if name not in present:
            entries.append({"name": name})
            set_check(entries[-1], "Pending", "", now)
    if entries:
        workload["status"]["admissionChecks"] = entries
    else:
        workload["status"].pop("admissionChecks", None)
