"""The labels, annotations and LimitRange with which `team add` sets a team's policy."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from dispatcher.api import keys, kinds
from dispatcher.api.formats.quantity import format_amount
from dispatcher.api.metadata.pod_security import BASELINE, ENFORCE, LEVELS
from dispatcher.api.metadata.public_keys import PREFIX, PUBLIC_KEYS
from dispatcher.api.metadata.values import ANY_CLASS, one_of
from dispatcher.api.objects import name_of
from dispatcher.api.types import (
    ClusterQueue,
    LimitRange,
    MutableLimitRange,
    MutableNamespace,
)
from dispatcher.jobframework.policy.default_resources import Defaults
from dispatcher.multicluster.clusters.worker_quotas import amount_of, quotas_in
from kfleet.client.admin.changes import Changes, annotate
from kfleet.client.admin.manifests import LOCAL_QUEUE, build, shares_the_fleet
from kfleet.client.admin.queue_times import NONE
from kfleet.client.errors import parse_argument, usage_error

LIMIT_RANGE = "kfleet-defaults"
DEFAULT_REQUESTS = {"cpu": "1", "memory": "512Mi"}

_CLASS_KINDS = {
    keys.ALLOWED_PRIORITY_CLASSES: kinds.WORKLOAD_PRIORITY_CLASS,
    keys.ALLOWED_POD_PRIORITY_CLASSES: kinds.PRIORITY_CLASS,
}


@dataclass(frozen=True, slots=True)
class TeamPolicy:
    """What a team's jobs may do. Whatever is left out stays as it is."""

    priority_classes: Sequence[str] | None = None
    """The WorkloadPriorityClasses that the team may name, or "*" for any."""
    pod_priority_classes: Sequence[str] | None = None
    pod_security: str = ""
    """The Pod Security level to enforce."""
    default_requests: Mapping[str, int] = field(default_factory=dict)
    """The requests of a container that states none, in the units of `parse_amount`."""
    user_max_running: str = ""
    """Amounts such as `cpu=64,nvidia.com/gpu=8`, or `none` to remove the limit."""
    user_max_waiting: str = ""
    """A number of jobs, or `none`."""

    def __post_init__(self) -> None:
        for key, text in self.user_limits.items():
            if text != NONE:
                parse_argument(f"--{key.removeprefix(PREFIX)}", PUBLIC_KEYS[key].parse, text)
        if self.pod_security:
            parse_argument("--pod-security", one_of(*LEVELS), self.pod_security)
        for resource, amount in self.default_requests.items():
            if resource not in (*DEFAULT_REQUESTS, "ephemeral-storage") or not amount:
                raise usage_error(
                    f"--default-request cannot take {resource}={format_amount(resource, amount)}",
                    "Give cpu, memory or ephemeral-storage, with an amount above 0.",
                )

    @property
    def classes(self) -> dict[str, Sequence[str]]:
        """The lists of classes that are given, by the annotation that holds each."""
        lists = (self.priority_classes, self.pod_priority_classes)
        annotated = zip(_CLASS_KINDS, lists, strict=True)
        return {key: names for key, names in annotated if names is not None}

    @property
    def user_limits(self) -> dict[str, str]:
        """The limits for each user that are given, by the annotation that holds each."""
        texts = {
            keys.USER_MAX_RUNNING: self.user_max_running,
            keys.USER_MAX_WAITING: self.user_max_waiting,
        }
        return {key: text for key, text in texts.items() if text}

    @property
    def requests(self) -> dict[str, str]:
        return {name: format_amount(name, amount) for name, amount in self.default_requests.items()}

    def edit_namespace(self, namespace: MutableNamespace, *, new_team: bool) -> None:
        """Only a new team gets `baseline` by default: an existing one may need what it forbids."""
        labels = namespace["metadata"].setdefault("labels", {})
        labels.setdefault(keys.DEFAULT_QUEUE, LOCAL_QUEUE)
        if self.pod_security:
            labels[ENFORCE] = self.pod_security
        elif new_team:
            labels.setdefault(ENFORCE, BASELINE)
        annotate(namespace, {key: ",".join(names) for key, names in self.classes.items()})
        for key, text in self.user_limits.items():
            if text == NONE:
                namespace["metadata"].get("annotations", {}).pop(key, None)
            else:
                annotate(namespace, {key: text})


async def set_up_namespace(
    changes: Changes, team: str, policy: TeamPolicy, queues: Sequence[ClusterQueue]
) -> None:
    """Applies the policy to the team's namespace. `queues` lacks a new team's ClusterQueue."""
    for key, names in policy.classes.items():
        for name in names:
            if name != ANY_CLASS:
                await changes.session.require(_CLASS_KINDS[key], name, otherwise="Create it first.")
    new_team = team not in map(name_of, queues)

    def edit(namespace: MutableNamespace) -> None:
        policy.edit_namespace(namespace, new_team=new_team)

    edit(namespace := build(kinds.NAMESPACE, team))
    await changes.ensure(kinds.NAMESPACE, namespace, edit)
    present = await changes.session.client.list(kinds.LIMIT_RANGE, team)
    if requests := requests_to_set(policy, present, queues):
        limit_range = build(kinds.LIMIT_RANGE, LIMIT_RANGE, team)
        _set_requests(limit_range, requests)
        await changes.ensure(
            kinds.LIMIT_RANGE, limit_range, lambda found: _set_requests(found, requests)
        )


def requests_to_set(
    policy: TeamPolicy, limit_ranges: Sequence[LimitRange], queues: Iterable[ClusterQueue]
) -> dict[str, str]:
    """The default requests to write. Existing ones stay, and no other LimitRange is overridden."""
    for limit_range in limit_ranges:
        clashing = policy.requests.keys() & Defaults.of([limit_range]).requests.keys()
        if clashing and (name := name_of(limit_range)) != LIMIT_RANGE:
            raise usage_error(
                f"LimitRange {name} already sets the team's default for {min(clashing)}",
                "Edit that LimitRange, and leave out --default-request.",
            )
    known = Defaults.of(limit_ranges).requests
    missing = {name: amount for name, amount in DEFAULT_REQUESTS.items() if name not in known}
    # On a fleet whose quota is stated for CPU alone, a job that requests memory would never run.
    offered = {
        quota["name"]
        for queue in filter(shares_the_fleet, queues)
        for _, quota in quotas_in(queue)
        if amount_of(quota, "nominalQuota")
    }
    if offered and "memory" not in offered:
        missing.pop("memory", None)
    return missing | policy.requests


def _set_requests(limit_range: MutableLimitRange, requests: dict[str, str]) -> None:
    spec = limit_range.setdefault("spec", {})
    items = spec["limits"] = spec.get("limits") or []
    item = next((limit for limit in items if limit["type"] == "Container"), None)
    if item is None:
        item = {"type": "Container"}
        items.append(item)
    item["defaultRequest"] = {**(item.get("defaultRequest") or {}), **requests}
