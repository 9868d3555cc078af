"""What the race watches on a worker, and how much of it can be seen."""

from dataclasses import dataclass

from dispatcher.api import keys
from dispatcher.api.kinds import LEASE, WORKLOAD, Kind
from dispatcher.fleet.quotas import QUEUE_KINDS
from dispatcher.kube.cluster import Cluster
from dispatcher.kube.informer import Informer
from dispatcher.race.remote import CARGO_KINDS
from dispatcher.race.settings import RaceSettings


@dataclass(frozen=True, slots=True)
class Sight:
    """Changes as CRDs and permissions come and go, though the worker's health does not."""

    served: frozenset[Kind] = frozenset()
    forbidden: tuple[Kind, ...] = ()
    catching_up: bool = True


def watch_worker(cluster: Cluster, settings: RaceSettings) -> list[Informer]:
    ours = f"{keys.ORIGIN}={settings.origin}"
    return [
        cluster.watch(WORKLOAD, labels=ours),
        cluster.watch(LEASE, namespace=settings.namespace, optional=True),
        *(cluster.watch(kind, optional=True) for kind in QUEUE_KINDS),
        *(
            cluster.watch(kind, labels=ours, optional=True, metadata_only=True)
            for kind in CARGO_KINDS
        ),
        *(
            cluster.watch(each.kind, labels=ours, optional=each.has_crd)
            for each in settings.job_kinds
        ),
    ]


def sight_of(cluster: Cluster) -> Sight:
    optional = [each for each in cluster.informers.values() if each.optional]
    return Sight(
        frozenset(each.kind for each in optional if each.store.synced),
        tuple(each.kind for each in optional if each.problem and each.problem.status == 403),
        # Only a refusal is an answer: a list that timed out may yet show anything.
        any(
            not (each.store.synced or (each.problem and each.problem.status in (403, 404)))
            for each in optional
            if each.kind in (LEASE, *QUEUE_KINDS)
        ),
    )
