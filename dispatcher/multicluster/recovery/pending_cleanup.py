"""Stores the cleanup that is still pending when a Workload ends, until its workers confirm it.

The record is one small ConfigMap. Without it, a job left on a lost worker would look like one that
a restored manager has forgotten, and orphan collection would let it run.
"""

from dataclasses import dataclass

import orjson
from pydantic import BaseModel, Field, ValidationError
from pydantic import Json as JsonText

from dispatcher.api import keys
from dispatcher.api.actions import Action, Create, delete
from dispatcher.api.kinds import CONFIG_MAP, Kind
from dispatcher.api.objects import Key
from dispatcher.api.types import ConfigMap
from dispatcher.multicluster.core.dispatch import Dispatch
from dispatcher.multicluster.core.view import DispatchView

LABEL = "kfleet.io/clean-up-owed"
PENDING_CLEANUP: Kind[ConfigMap] = Kind("", "v1", CONFIG_MAP.name, CONFIG_MAP.plural, True)
"""These ConfigMaps have a `Kind` of their own, so that they get a separate cache."""


@dataclass(frozen=True, slots=True)
class PendingCleanup:
    """The abandoned attempts of an ended Workload whose pods may still be on their workers."""

    key: Key
    uid: str
    framework: str
    job_name: str
    unconfirmed: list[tuple[str, int]]


class _Data(BaseModel):
    """The ConfigMap's data. This is a stored format."""

    namespace: str
    workload: str
    workload_uid: str = Field(alias="workloadUID")
    framework: str
    job: str
    attempts: JsonText[list[tuple[str, int]]]


def read_pending_cleanup(config_map: ConfigMap) -> PendingCleanup | None:
    """Returns None for a ConfigMap that kfleet did not write."""
    try:
        data = _Data.model_validate(config_map.get("data"))
    except ValidationError:
        return None
    key = (data.namespace, data.workload)
    return PendingCleanup(key, data.workload_uid, data.framework, data.job, data.attempts)


def by_workload(config_map: ConfigMap) -> tuple[str, ...]:
    cleanup = read_pending_cleanup(config_map)
    return ("/".join(cleanup.key),) if cleanup else ()


def pending_cleanups_of(view: DispatchView, key: Key) -> list[tuple[ConfigMap, PendingCleanup]]:
    found = view.manager.find(PENDING_CLEANUP, by_workload, "/".join(key))
    return [
        (config_map, cleanup)
        for config_map in found
        if (cleanup := read_pending_cleanup(config_map))
    ]


def is_known_deleted(view: DispatchView, key: Key, uid: str) -> bool:
    """Whether this Workload, which the manager does not have, was deleted rather than forgotten."""
    if uid in view.seen_deleted or key[1] in view.seen_deleted:
        return True
    return any(cleanup.uid == uid for _, cleanup in pending_cleanups_of(view, key))


def store(view: DispatchView, dispatch: Dispatch) -> list[Action]:
    """Creates the ConfigMap for a Workload that is about to lose its finalizer, if it needs one."""
    unconfirmed = dispatch.placement.unconfirmed
    if not unconfirmed or dispatch.job_kind is None:
        return []
    if any(cleanup.uid == dispatch.uid for _, cleanup in pending_cleanups_of(view, dispatch.key)):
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
        "attempts": orjson.dumps(unconfirmed).decode(),
    }
    return [
        Create(
            PENDING_CLEANUP,
            {"apiVersion": "v1", "kind": PENDING_CLEANUP.name, "metadata": metadata, "data": data},
        )
    ]


def delete_confirmed(view: DispatchView, key: Key) -> list[Action]:
    """Deletes each ConfigMap whose attempts have all been confirmed as stopped."""
    return [
        delete(PENDING_CLEANUP, config_map)
        for config_map, cleanup in pending_cleanups_of(view, key)
        if all(
            view.worker(name).attempt_state(key, (cleanup.uid, attempt)).stopped
            for name, attempt in cleanup.unconfirmed
        )
    ]
