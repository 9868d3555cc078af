"""Checks the manager and every worker, and returns a report for each."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass

from kfleet.client.admin.doctor import virtual_nodes
from kfleet.client.admin.doctor.facts import Facts, Fault
from kfleet.client.admin.doctor.gather import gather_manager, gather_worker
from kfleet.client.admin.doctor.manager import check_manager
from kfleet.client.admin.doctor.worker import check_worker
from kfleet.client.admin.installation import system_namespace
from kfleet.client.errors import not_found
from kfleet.client.session import Session, Target


@dataclass(frozen=True, slots=True)
class ClusterReport:
    """The faults that were found on the manager or on one worker."""

    role: str
    name: str
    kubernetes: str
    faults: list[Fault]


async def check_fleet(session: Session, own: Mapping[str, Target]) -> list[ClusterReport]:
    """The manager's report comes first. `own` has the user's own connections, by worker."""
    client = session.client
    manager = await gather_manager(client, system_namespace(session))
    for name in own.keys() - manager.workers.keys():
        raise not_found("worker", name, manager.workers, otherwise="See kfleet cluster list.")
    workers = await asyncio.gather(
        *(gather_worker(session, manager, name, own.get(name)) for name in manager.workers)
    )
    now = time.time()
    faults = [*check_manager(manager, now), *await virtual_nodes.find_faults(client, manager)]
    return [
        ClusterReport("manager", client.server, _version(manager), faults),
        *(
            ClusterReport("worker", name, _version(facts), check_worker(manager, name, facts, now))
            for name, facts in zip(manager.workers, workers, strict=True)
        ),
    ]


def _version(facts: Facts) -> str:
    return "{}.{}".format(*facts.version) if facts.version else ""
