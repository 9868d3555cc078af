"""Sets up a new manager, and adds teams to it. Neither touches a worker."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial

from dispatcher.api import kinds
from dispatcher.api.keys import SYSTEM_NAMESPACE
from dispatcher.api.objects import editable, name_of
from dispatcher.api.queues import is_dispatch_check
from dispatcher.api.types import (
    ClusterQueue,
    MutableClusterQueue,
    MutableRoleBinding,
    MutableSubject,
    RoleBinding,
)
from dispatcher.multicluster.clusters.checks import config_name_of
from dispatcher.server.rbac import plain_pods, shipped_roles
from kfleet.client.admin import manifests
from kfleet.client.admin.budgets import BudgetRequest, plan_budget
from kfleet.client.admin.changes import Changes
from kfleet.client.admin.installation import require_fleet, require_manager, system_namespace
from kfleet.client.admin.manifests import CHECK, FLEET, LOCAL_QUEUE, SHARED_QUEUE, build, percent
from kfleet.client.admin.queue_times import QueueTimes
from kfleet.client.admin.team_policy import TeamPolicy, set_up_namespace
from kfleet.client.errors import KfleetError, usage_error


@dataclass(frozen=True, slots=True)
class Team:
    """A team to add or change. Whatever is left out stays as it is."""

    name: str
    share: Fraction | None = None
    """The team's part of the workers' quota, from 0 to 1. A new team needs one."""
    users: Sequence[str] = ()
    groups: Sequence[str] = ()
    policy: TeamPolicy = field(default_factory=TeamPolicy)
    times: QueueTimes = field(default_factory=QueueTimes)
    budget: BudgetRequest = field(default_factory=BudgetRequest)

    def __post_init__(self) -> None:
        manifests.check_name("team", self.name)
        if not all(name.strip() for name in (*self.users, *self.groups)):
            raise usage_error("--user and --group need a name")


@dataclass(frozen=True, slots=True)
class TeamStatus:
    share: Fraction
    unclaimed: Fraction
    """The part of the workers' quota that no team has, and that the shared queue holds."""
    has_members: bool


async def initialize(changes: Changes) -> list[str]:
    """Creates the default flavor, queues and dispatch check. Returns the fleet's workers."""
    session, namespace = changes.session, changes.session.namespace
    _refuse_system_namespace(namespace, "Name a namespace for jobs with -n.")
    await require_manager(session)
    check = await session.client.get(kinds.ADMISSION_CHECK, "", CHECK)
    if check and not (is_dispatch_check(check) and config_name_of(check) == FLEET):
        raise KfleetError(
            f'AdmissionCheck {CHECK} exists, and does not dispatch to MultiKueueConfig "{FLEET}"',
            "This manager was set up by hand: go on that way, or delete the check.",
        )
    queues = await session.client.list(kinds.CLUSTER_QUEUE)
    await _refuse_foreign_queues(changes, queues, SHARED_QUEUE, namespace, any_target=True)
    workers = map(name_of, await session.client.list(kinds.MULTIKUEUE_CLUSTER))
    unclaimed = max(Fraction(0), 1 - sum(manifests.team_shares(queues).values(), Fraction(0)))

    await changes.ensure(kinds.RESOURCE_FLAVOR, build(kinds.RESOURCE_FLAVOR, manifests.FLAVOR))
    config = await changes.ensure(kinds.MULTIKUEUE_CONFIG, manifests.fleet_config(workers))
    await changes.ensure(kinds.ADMISSION_CHECK, manifests.dispatch_check())
    shared = manifests.sharing_queue(SHARED_QUEUE, unclaimed, _resources(queues), team=False)
    await changes.ensure(kinds.CLUSTER_QUEUE, shared)
    await changes.ensure(kinds.NAMESPACE, build(kinds.NAMESPACE, namespace))
    await changes.ensure(kinds.LOCAL_QUEUE, manifests.local_queue(namespace, SHARED_QUEUE))
    return manifests.named_members(config)


async def add_team(changes: Changes, team: Team) -> TeamStatus:
    """Creates or updates the team's namespace, queues and roles."""
    name, system = team.name, system_namespace(changes.session)
    session = changes.session
    _refuse_system_namespace(name, "Choose another name.", system)
    if name == SHARED_QUEUE:
        raise usage_error(
            f'"{name}" is the queue that holds the quota that no team has', "Choose another name."
        )
    await require_fleet(session)
    queues = await session.client.list(kinds.CLUSTER_QUEUE)
    await _refuse_foreign_queues(changes, queues, name, name)
    shares = divide_shares(manifests.team_shares(queues), name, team.share)

    def edit_queue(queue: MutableClusterQueue) -> None:
        manifests.set_share(queue, shares[name])
        team.times.edit_queue(queue)

    new_queue = manifests.sharing_queue(name, shares[name], _resources(queues), team=True)
    # Times that contradict each other, or the stored ones, are refused before anything is written.
    for draft in (new_queue, *(editable(queue) for queue in queues if name_of(queue) == name)):
        edit_queue(draft)
    budget = await plan_budget(session, team.budget, team=name)
    await set_up_namespace(changes, name, team.policy, queues)
    await budget.carry_out(changes)
    await changes.ensure(kinds.CLUSTER_QUEUE, new_queue, edit_queue)
    for queue in filter(manifests.shares_the_fleet, queues):
        if name_of(queue) == SHARED_QUEUE:
            shrink = partial(manifests.set_share, share=shares[SHARED_QUEUE])
            await changes.edit(kinds.CLUSTER_QUEUE, queue, shrink)
    await changes.ensure(kinds.LOCAL_QUEUE, manifests.local_queue(name, name))
    binding = await _grant_roles(changes, name, _subjects(team), system)
    return TeamStatus(shares[name], shares[SHARED_QUEUE], bool(binding.get("subjects")))


def divide_shares(
    teams: dict[str, Fraction], name: str, share: Fraction | None
) -> dict[str, Fraction]:
    """Returns every team's share once `name` has `share`, and the rest as the shared queue's."""
    if share is None and name not in teams:
        raise usage_error(f"the new team {name} needs a --share", "Give a percentage, such as 30.")
    shares = teams | {name: teams[name] if share is None else share}
    left = 1 - sum(shares.values(), Fraction(0))
    if left < 0 and shares[name] > teams.get(name, 0):
        others = ", ".join(f"{team} {percent(teams[team])}%" for team in teams if team != name)
        free = percent(max(Fraction(0), left + shares[name]))
        raise usage_error(
            f"only {free}% of the fleet is free ({others})",
            "Ask for less, or lower another team's share with kfleet team add.",
        )
    return shares | {SHARED_QUEUE: max(left, Fraction(0))}


def _subjects(team: Team) -> list[MutableSubject]:
    named = [*(("User", name) for name in team.users), *(("Group", name) for name in team.groups)]
    group = kinds.ROLE.group
    return [{"apiGroup": group, "kind": kind, "name": name} for kind, name in dict.fromkeys(named)]


async def _grant_roles(
    changes: Changes, team: str, members: Sequence[MutableSubject], system: str
) -> RoleBinding:
    """Binds the members to the team's roles. Returns the binding of the batch user's role."""

    def add_members(binding: MutableRoleBinding) -> None:
        present = binding.get("subjects") or []
        if new := [member for member in members if member not in present]:
            binding["subjects"] = present + new

    def bind(kind: kinds.Kind, name: str, role: str) -> MutableRoleBinding:
        binding: MutableRoleBinding = build(kind, name, team if kind.namespaced else "")
        binding["roleRef"] = {"apiGroup": kind.group, "kind": kinds.CLUSTER_ROLE.name, "name": role}
        add_members(binding)
        return binding

    user, viewer = shipped_roles.BATCH_USER, shipped_roles.BATCH_VIEWER
    await _confine_pods(changes)
    for role in (user, viewer, shipped_roles.SECRET_SENDER):
        await changes.ensure(kinds.CLUSTER_ROLE, shipped_roles.cluster_role(role))
    await changes.ensure(kinds.ROLE_BINDING, shipped_roles.secret_sender_binding(team, system))
    kind = kinds.CLUSTER_ROLE_BINDING
    await changes.ensure(kind, bind(kind, f"{viewer}-{team}", viewer), add_members)
    return await changes.ensure(
        kinds.ROLE_BINDING, bind(kinds.ROLE_BINDING, user, user), add_members
    )


async def _confine_pods(changes: Changes) -> None:
    """Creates the policy that keeps members' own Pods in their queues, if it is missing.

    An older chart's role creates no pods. It gets no policy, which would fail Helm's next upgrade.
    """
    role = await changes.session.client.get(kinds.CLUSTER_ROLE, "", shipped_roles.BATCH_USER)
    if role is None or any(
        kinds.POD.plural in (rule.get("resources") or ()) and "create" in rule["verbs"]
        for rule in role.get("rules") or ()
    ):
        for kind, body in plain_pods.policies():
            await changes.ensure(kind, body)


def _resources(queues: Sequence[ClusterQueue]) -> list[str]:
    sharing = filter(manifests.shares_the_fleet, queues)
    covered = [name for queue in sharing for name in manifests.resources_of(queue)]
    return list(dict.fromkeys([*manifests.FIRST_RESOURCES, *covered]))


def _refuse_system_namespace(name: str, next_step: str, system: str = "") -> None:
    if name.startswith("kube-") or name in (system, SYSTEM_NAMESPACE):
        raise usage_error(f'namespace "{name}" belongs to the system', next_step)


async def _refuse_foreign_queues(
    changes: Changes,
    queues: Sequence[ClusterQueue],
    name: str,
    namespace: str,
    *,
    any_target: bool = False,
) -> None:
    """Refuses to take over a ClusterQueue or a LocalQueue that was set up for something else."""
    for queue in queues:
        if name_of(queue) == name and not manifests.shares_the_fleet(queue):
            cause = f"ClusterQueue {name} exists, and is not a share of this fleet"
            raise KfleetError(cause, "Delete it, or go on setting its quota by hand.")
    local = await changes.session.client.get(kinds.LOCAL_QUEUE, namespace, LOCAL_QUEUE)
    target = ((local or {}).get("spec") or {}).get("clusterQueue")
    if local and target != name and not any_target:
        raise KfleetError(
            f"LocalQueue {namespace}/{LOCAL_QUEUE} leads to {target}, which cannot be changed",
            f"Delete it first: kfleet delete localqueue {LOCAL_QUEUE} -n {namespace}",
        )
