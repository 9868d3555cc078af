"""The metrics that the code exports."""

import importlib
from types import SimpleNamespace

from prometheus_client import REGISTRY

from dispatcher.api.store import ClusterView
from dispatcher.controller.executor import Clock
from dispatcher.limits.ledger import Ledger
from dispatcher.queueing.admission.gauges import _GAUGES
from manager.dispatch.gauges import PlacementGauges
from manager.limits import BudgetGauges


def exported_metrics():
    for module in (
        "manager.main",
        "manager.archive.replica",
        "worker_agent.main",
        "dispatcher.server.replica",
    ):
        importlib.import_module(module)
    placements = PlacementGauges(SimpleNamespace(manager=ClusterView(), workers={}))
    budgets = BudgetGauges(Ledger(ClusterView(), print), Clock())
    return {f"kueue_{name}" for name in _GAUGES} | {
        f"{family.name}_total" if family.type == "counter" else family.name
        for family in (*REGISTRY.collect(), *placements.collect(), *budgets.collect())
        if family.name.startswith(("kueue_", "multikueue_", "kfleet_"))
    }
