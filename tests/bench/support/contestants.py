"""The systems that are compared: kfleet, Kueue, and plain Jobs. Each run gets new clusters."""

from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from kfleet.sandbox.fleet import (
    KEEPING_NOTHING,
    MANAGER,
    SINGLE_REPLICA,
    WORKERS,
    Fleet,
    temporary_fleet,
)
from kfleet.sandbox.programs import find_programs
from kfleet.sandbox.queues import Queues
from kfleet.sandbox.servers.processes import merged
from kfleet.sandbox.waiting import together
from tests.peer import Kueue, install_upstream_crds, kueue_program

_AMPLE_CPUS = 100_000


@dataclass
class Arena:
    """The clusters of one run, with the controllers of the system that is measured on them."""

    fleet: Fleet
    controllers: dict = field(default_factory=dict)
    """The process on each cluster, by that cluster's name. The floor has none."""

    @property
    def clusters(self):
        return list(self.fleet.clusters.values())

    @property
    def entrances(self):
        """The clusters to which Jobs are submitted."""
        return [self.fleet.manager] if self.controllers else [*self.fleet.workers.values()]

    async def create_namespace(self, name):
        await together(*(cluster.create_namespace(name) for cluster in self.clusters))

    async def open_queue(self, namespace):
        """Makes the namespace, and returns the name of a queue in it with room for everything."""
        await self.create_namespace(namespace)
        if not self.controllers:
            return ""
        return await Queues(self.fleet, namespace).dispatching(dict.fromkeys(WORKERS, _AMPLE_CPUS))

    async def connect_workers(self, *, through_links=False):
        """A link is a proxy in this process, and would take CPU from the run."""
        for name, worker in self.fleet.workers.items():
            token = await worker.remote_token()
            port = worker.link.port if through_links else 0
            await self.fleet.register(name, worker.build_kubeconfig(token=token, port=port))
        await self.fleet.wait_until_active(*WORKERS)


@asynccontextmanager
async def floor():
    async with temporary_fleet(await find_programs()) as fleet:
        await together(*map(fleet.start_cluster, WORKERS))
        yield Arena(fleet)


@asynccontextmanager
async def kfleet(settings=None, *, workers=WORKERS, through_links=False):
    configuration = merged(KEEPING_NOTHING, {"kfleet": settings or {}})
    async with temporary_fleet(await find_programs(), configuration) as fleet:
        await together(
            fleet.start_cluster(MANAGER, "manager"),
            *(fleet.start_cluster(name, "agent") for name in workers),
        )
        arena = Arena(fleet, {name: cluster.process for name, cluster in fleet.clusters.items()})
        if workers:
            await arena.connect_workers(through_links=through_links)
        yield arena


def kfleet_in_a_full_race():
    return kfleet({"placement": {"headStart": "0s"}})


@asynccontextmanager
async def kueue(*, workers=WORKERS):
    async with temporary_fleet(await find_programs()) as fleet:
        await together(*map(fleet.start_cluster, (MANAGER, *workers)))
        await together(*map(install_upstream_crds, fleet.clusters.values()))
        arena = Arena(fleet, {name: _Kueue(cluster) for name, cluster in fleet.clusters.items()})
        try:
            await together(*(process.start() for process in arena.controllers.values()))
            if workers:
                await arena.connect_workers()
            yield arena
        finally:
            await together(*(process.kill() for process in arena.controllers.values()))


class _Kueue(Kueue):
    async def start(self, changes=None):
        """Without an election, as kfleet runs here, so that a restart waits for no Lease."""
        await super().start(SINGLE_REPLICA)


def peer_name(options):
    return "Kueue, cap lifted" if options.uncapped else "Kueue as given"


def with_the_peer(contestants, options):
    """Kueue takes part when the user has named its program."""
    return {**contestants, peer_name(options): kueue} if kueue_program() else contestants
