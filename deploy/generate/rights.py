"""Generates the reference page that lists each role's rights."""

from collections import defaultdict

from deploy.generate.files import NOTICE, ROOT, Files, as_table
from dispatcher.server.rbac import shipped_roles as roles
from dispatcher.server.rbac import virtual_nodes
from dispatcher.server.rbac.pod_access import WORKER_RIGHTS
from dispatcher.server.rbac.remote_account import DOCTOR_RULES
from dispatcher.server.rbac.roles import (
    BINDING_CHECK_RULE,
    BINDING_RULES,
    CLUSTER_RULES,
    NAMESPACE_RULES,
    RENEWAL_RULES,
    Rule,
)

_SECTIONS = {
    "Both processes": roles.BOTH_PROCESSES,
    "The manager only": roles.MANAGER_ONLY,
    "The archive": roles.ARCHIVE,
    "The agent only": roles.AGENT_ONLY,
    "Outside a cluster": roles.OUTSIDE_A_CLUSTER,
    **{f"`{name}`": features for name, features in roles.CLUSTER_ROLES.items()},
    "With `virtualNodes.enabled`": {
        "The manager": virtual_nodes.MANAGER_RULES,
        "The manager, as an approver for `signerName`": virtual_nodes.CERTIFICATE_RULES,
    },
    "Every user": roles.EVERYONE | roles.HISTORY_READER_FEATURES,
    "`kfleet-remote`, across a worker": {
        "Following jobs and queues, set-up on demand, and fencing": CLUSTER_RULES,
        "Binding itself in the fleet's namespaces": BINDING_RULES,
        "`kfleet doctor`": DOCTOR_RULES,
        "Renewing its token, after `kfleet cluster add`": RENEWAL_RULES,
    },
    "`kfleet-remote-jobs`, in each of the fleet's namespaces on a worker": {
        "Running jobs": [*NAMESPACE_RULES, BINDING_CHECK_RULE],
        **{
            f"Users' `{name}`, unless it is withheld": rules
            for name, rules in WORKER_RIGHTS.items()
        },
    },
}
_MOST_NAMES = 2


def build() -> Files:
    page = (
        f"<!-- {NOTICE} -->\n# Rights, feature by feature\n\n"
        "[Security](../operators/security.md) says how the roles are bound. "
        "*Own* means in kfleet's namespace.\n"
    )
    for title, features in _SECTIONS.items():
        rows: list[tuple[str, ...]] = [
            (feature, _describe(rules)) for feature, rules in features.items()
        ]
        page += f"\n## {title}\n\n{as_table(('Feature', 'Rights'), rows)}"
    return {ROOT / "docs/reference/permissions.md": page}


def _describe(rules: list[Rule]) -> str:
    resources = defaultdict(list)
    for rule in rules:
        resources[rule.verbs].append(_resource(rule))
    return "<br>".join(f"{', '.join(verbs)}: {', '.join(on)}" for verbs, on in resources.items())


def _resource(rule: Rule) -> str:
    text = f"{'own ' if rule.system_namespace_only else ''}`{rule.resource}`"
    if len(rule.names) > _MOST_NAMES:
        return f"{text} ({len(rule.names)}, by name)"
    return f"{text} ({', '.join(rule.names)})" if rule.names else text
