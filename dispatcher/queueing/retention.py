"""The controller of `objectRetentionPolicies`, which runs only if one is set."""

from functools import partial

from dispatcher.api.config import Configuration
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import Key
from dispatcher.api.store import ClusterView
from dispatcher.controller.declaration import Controller, Watch, own_key
from dispatcher.jobframework.workload.retention import Retention, decide_retention


def retention_controllers(view: ClusterView, configuration: Configuration) -> list[Controller[Key]]:
    stated = configuration.object_retention_policies.workloads
    retention = Retention(stated.after_finished, stated.after_deactivated_by_kueue)
    if retention == Retention():
        return []
    decide = partial(decide_retention, view, retention)
    return [Controller("workload-retention", decide, [Watch(WORKLOAD, own_key)])]
