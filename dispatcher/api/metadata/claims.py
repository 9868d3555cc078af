"""What the manager knows of PersistentVolumeClaims on workers: declarations and homes.

A claim's home is a ConfigMap in the manager's namespace. Its name follows from the claim's, so of
two jobs that would each give a claim its home, only one can create it. This is a stored format.
"""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from dispatcher.api import keys
from dispatcher.api.kinds import CONFIG_MAP, LOCAL_QUEUE, NAMESPACE, Kind
from dispatcher.api.metadata.values import ALL_STORAGE, parse_shared_storage
from dispatcher.api.objects import annotations_of, uid_of
from dispatcher.api.queues import cluster_queue_behind
from dispatcher.api.store import ClusterView
from dispatcher.api.types import (
    AnyJob,
    ConfigMap,
    HasMetadata,
    MutableConfigMap,
    MutableObjectMeta,
    Namespace,
)

HOME_LABEL = "kfleet.io/claim-home"
CLAIM_HOME: Kind[ConfigMap] = Kind("", "v1", CONFIG_MAP.name, CONFIG_MAP.plural, True)
"""A kind of its own, so that these ConfigMaps have a cache of their own."""

DECLARATIONS: dict[Literal["scratch", "shared"], str] = {
    "scratch": keys.SCRATCH_STORAGE,
    "shared": keys.SHARED_STORAGE,
}
"""Scratch comes first, as it is the safer reading of storage that is declared as both."""


@dataclass(frozen=True, slots=True)
class Home:
    namespace: str
    claim: str
    worker: str
    origin: str = "written"
    """`written` by a job, `generated` by a job's operator, or `moved` by an administrator."""
    workload_uid: str = ""
    """The Workload that set the home, for as long as no other has written to the claim."""
    attempt: int = 0

    def to_data(self) -> dict[str, str]:
        data = {"namespace": self.namespace, "claim": self.claim, "worker": self.worker}
        first_writer = {"workloadUID": self.workload_uid, "attempt": str(self.attempt)}
        return data | {"origin": self.origin} | (first_writer if self.workload_uid else {})


def home_name(namespace: str, claim: str) -> str:
    return "kfleet-claim-" + hashlib.sha256(f"{namespace}/{claim}".encode()).hexdigest()[:20]


def read_home(config_map: ConfigMap) -> Home | None:
    """None if the ConfigMap does not hold a complete record."""
    data = config_map.get("data") or {}
    attempt = data.get("attempt", "0")
    is_number = attempt.isascii() and attempt.isdigit() and len(attempt) < 10
    if not (is_number and {"namespace", "claim", "worker", "origin"} <= data.keys()):
        return None
    first_writer = data.get("workloadUID", ""), int(attempt)
    return Home(data["namespace"], data["claim"], data["worker"], data["origin"], *first_writer)


def build_home(home: Home, system_namespace: str, namespace: Namespace | None) -> MutableConfigMap:
    """The ConfigMap belongs to the claim's Namespace on the manager, and is deleted with it."""
    metadata: MutableObjectMeta = {
        "namespace": system_namespace,
        "name": home_name(home.namespace, home.claim),
        "labels": {HOME_LABEL: "true"},
    }
    if namespace:
        metadata["ownerReferences"] = [
            {
                "apiVersion": "v1",
                "kind": "Namespace",
                "name": home.namespace,
                "uid": uid_of(namespace),
            }
        ]
    return {
        "apiVersion": "v1",
        "kind": CLAIM_HOME.name,
        "metadata": metadata,
        "data": home.to_data(),
    }


def declaration(storage: str, sources: Iterable[HasMetadata | None]) -> str:
    """What these objects declare a claim or host path to be: `scratch`, `shared`, or empty."""
    annotations = [annotations_of(source or {}) for source in sources]
    for declared, key in DECLARATIONS.items():
        for text in (source[key] for source in annotations if key in source):
            # A value that slipped past validation must not part a job from its checkpoints.
            with suppress(ValueError):
                if any(covers(mark, storage) for mark in parse_shared_storage(text)):
                    return declared
    return ""


def covers(mark: str, storage: str) -> bool:
    if mark.startswith("/"):
        return f"{storage}/".startswith(f"{mark.rstrip('/')}/")
    return mark in (ALL_STORAGE, storage)


def advice(namespace: str, claim: str, system_namespace: str) -> str:
    """How to declare or move a claim that has a home."""
    elsewhere = system_namespace != keys.SYSTEM_NAMESPACE
    system_flag = f" --system-namespace {system_namespace}" if elsewhere else ""
    declare = f"kfleet claim declare {claim} {{}} -n {namespace}"
    return (
        f"An administrator can declare it the same on every worker ({declare.format('shared')}) "
        f"or each worker's own scratch space ({declare.format('scratch')}), or copy its data and "
        f"move its home (kfleet claim move {claim} WORKER -n {namespace}{system_flag})"
    )


def declaring_objects(
    view: ClusterView, namespace: str, job: AnyJob | None, queue: str
) -> list[HasMetadata | None]:
    """The objects whose annotations can declare a job's storage shared or scratch."""
    return [
        job,
        view.peek(NAMESPACE, "", namespace),
        view.peek(LOCAL_QUEUE, namespace, queue),
        cluster_queue_behind(view, namespace, queue),
    ]


def unshared(view: ClusterView, job: AnyJob, queue: str, storage: list[str]) -> list[str]:
    """Returns the storage that is not declared to be the same on every worker."""
    sources = declaring_objects(view, job["metadata"]["namespace"], job, queue)
    return [entry for entry in storage if declaration(entry, sources) != "shared"]
