"""Clean-up that is still owed when its Workload ends: one small ConfigMap, until workers confirm.

Without it, a job left on a lost worker would look like one that a restored manager has forgotten,
which the sweep lets run.
"""

from dataclasses import dataclass

import orjson

from dispatcher.api import keys
from dispatcher.api.actions import Action, Create, delete
from dispatcher.api.kinds import CONFIG_MAP, Kind
from dispatcher.api.objects import Json, Key
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.multicluster.dispatch import Dispatch
from dispatcher.multicluster.view import RaceView

LABEL = "kfleet.io/clean-up-owed"
DEBT = Kind("", "v1", CONFIG_MAP.name, CONFIG_MAP.plural, True)
"""A kind of its own, so that these ConfigMaps have a cache of their own."""


@dataclass(frozen=True, slots=True)
class Debt:
    key: Key
    uid: str
    job_kind: JobKind
    job_name: str
    owed: list[tuple[str, int]]


def read_debt(config_map: Json) -> Debt | None:
    try:
        data = config_map["data"]
        owed = [(str(worker), int(attempt)) for worker, attempt in orjson.loads(data["attempts"])]
        key = (data["namespace"], data["workload"])
        return Debt(key, data["workloadUID"], JOB_KINDS[data["framework"]], data["job"], owed)
    except (KeyError, ValueError, TypeError):
        return None


def by_workload(config_map: Json) -> tuple[str, ...]:
    debt = read_debt(config_map)
    return ("/".join(debt.key),) if debt else ()


def debts_of(view: RaceView, key: Key) -> list[tuple[Json, Debt]]:
    found = view.manager.find(DEBT, by_workload, "/".join(key))
    return [(each, debt) for each in found if (debt := read_debt(each))]


def is_known_deleted(view: RaceView, key: Key, uid: str) -> bool:
    """Whether this Workload, which the manager does not have, was deleted rather than forgotten."""
    if uid in view.seen_deleted or key[1] in view.seen_deleted:
        return True
    return any(debt.uid == uid for _, debt in debts_of(view, key))


def incur(view: RaceView, dispatch: Dispatch) -> list[Action]:
    owed = dispatch.placement.owed
    if not owed or dispatch.job_kind is None:
        return []
    if any(debt.uid == dispatch.uid for _, debt in debts_of(view, dispatch.key)):
        return []
    metadata = {
        "name": f"kfleet-clean-up-{dispatch.uid}",
        "namespace": view.settings.namespace,
        "labels": {LABEL: "true", keys.WORKLOAD_UID: dispatch.uid},
    }
    data = {
        "namespace": dispatch.key[0],
        "workload": dispatch.key[1],
        "workloadUID": dispatch.uid,
        "framework": dispatch.job_kind.framework,
        "job": dispatch.job_name,
        "attempts": orjson.dumps(owed).decode(),
    }
    return [
        Create(DEBT, {"apiVersion": "v1", "kind": DEBT.name, "metadata": metadata, "data": data})
    ]


def settle(view: RaceView, key: Key) -> list[Action]:
    return [
        delete(DEBT, config_map)
        for config_map, debt in debts_of(view, key)
        if all(
            view.worker(name).note(key, (debt.uid, attempt)).stopped for name, attempt in debt.owed
        )
    ]
