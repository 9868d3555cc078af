"""The chart's header, and the data from which its templates make CRDs, roles and webhooks."""

from deploy.generate.files import CHART, Files, as_yaml
from deploy.generate.webhooks import DECLARED_KIND, build_catalog, without_bundle
from dispatcher import __version__
from dispatcher.api.definitions import build_crds, build_own_crds, build_template_crds
from dispatcher.api.keys import SYSTEM_NAMESPACE
from dispatcher.api.objects import Json
from dispatcher.server.rbac import plain_pods, virtual_nodes
from dispatcher.server.rbac import shipped_roles as roles
from dispatcher.server.rbac.admission_policies import pod_policy
from dispatcher.server.rbac.roles import merged_rules
from dispatcher.webhooks.endpoint import Endpoint
from dispatcher.webhooks.server import CONVERSION_PATH

_RELEASE_NAMESPACE = "RELEASE_NAMESPACE"
"""A placeholder, which the chart's template of the roles replaces."""
_HEADER = {
    "apiVersion": "v2",
    "name": "kfleet",
    "description": "A multicluster batch dispatcher that speaks Kueue's API",
    "type": "application",
    "version": __version__,
    "appVersion": __version__,
    "kubeVersion": ">=1.31.0-0",
}


async def build() -> Files:
    generated = CHART / "generated"
    conversion = without_bundle(Endpoint(SYSTEM_NAMESPACE).client_config(CONVERSION_PATH, ""))
    definitions = build_crds(conversion=conversion, serve_v1beta1_workloads=True)
    return {
        CHART / "Chart.yaml": as_yaml(_HEADER),
        generated / "roles.yaml": as_yaml(_rules()),
        generated / "webhooks.yaml": as_yaml(await build_catalog()),
        **{
            generated / "crds" / f"{crd['spec']['names']['plural']}.yaml": as_yaml(_stable(crd))
            for crd in (*definitions, *build_template_crds(), *build_own_crds())
        },
    }


def _stable(crd: Json) -> Json:
    """Removes empty lists, which the API server drops and every later apply would add again."""
    crd["spec"]["names"] = {key: value for key, value in crd["spec"]["names"].items() if value}
    return crd


def _rules() -> Json:
    def merged(features: roles.Features) -> list[Json]:
        return merged_rules(roles.rules_of(features))

    return {
        "processes": {
            role: {
                kind: merged_rules(
                    rule for rule in roles.process_rules(role) if rule.system_namespace_only == home
                )
                for kind, home in (("ClusterRole", False), ("Role", True))
            }
            for role in (*roles.ACCOUNTS, "archive")
        },
        "podPolicies": {
            role: [
                body
                for _, body in (*pod_policy(account, _RELEASE_NAMESPACE), *plain_pods.policies())
            ]
            for role, account in roles.ACCOUNTS.items()
        },
        "virtualNodes": {
            "manager": merged_rules(virtual_nodes.MANAGER_RULES),
            "certificates": merged_rules(virtual_nodes.CERTIFICATE_RULES),
            "policies": [
                body
                for _, body in virtual_nodes.policies(roles.ACCOUNTS["manager"], _RELEASE_NAMESPACE)
            ],
        },
        "unbound": {name: merged(features) for name, features in roles.CLUSTER_ROLES.items()},
        "declared": {
            name: merged_rules(roles.rules_for_kind(rules, DECLARED_KIND))
            for name, rules in (
                *((role, roles.process_rules(role)) for role in (*roles.ACCOUNTS, "archive")),
                *((name, roles.rules_of(table)) for name, table in roles.CLUSTER_ROLES.items()),
            )
        },
        "metricsReader": roles.METRICS_READER_RULES,
        "everyone": merged(roles.EVERYONE),
        "fileUser": merged(roles.FILE_FEATURES),
        "historyReader": merged(roles.HISTORY_READER_FEATURES),
        "runReader": merged(roles.RUN_READER_FEATURES),
    }
