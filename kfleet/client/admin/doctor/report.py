"""Examines the fleet, and prints what it found."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass

from kfleet.cli.options import Connection, Format
from kfleet.cli.output import print_document
from kfleet.cli.text import say
from kfleet.client.admin.doctor.facts import Facts, Fault
from kfleet.client.admin.doctor.gather import gather_manager, gather_worker
from kfleet.client.admin.doctor.manager import check_manager
from kfleet.client.admin.doctor.worker import check_worker
from kfleet.client.admin.installation import system_namespace
from kfleet.client.errors import Exit, not_found
from kfleet.client.session import Session


@dataclass(frozen=True, slots=True)
class ClusterReport:
    role: str
    name: str
    kubernetes: str
    faults: list[Fault]


async def check_fleet(session: Session, own: Mapping[str, Connection]) -> list[ClusterReport]:
    """The manager first. `own` has the user's connections to workers, by the worker's name."""
    client = session.client
    manager = await gather_manager(client, system_namespace(session))
    for name in own.keys() - manager.workers.keys():
        raise not_found("worker", name, manager.workers, otherwise="See kfleet cluster list.")
    workers = await asyncio.gather(
        *(gather_worker(client, manager, name, own.get(name)) for name in manager.workers)
    )
    now = time.time()
    return [
        ClusterReport("manager", client.server, _version(manager), check_manager(manager, now)),
        *(
            ClusterReport("worker", name, _version(facts), check_worker(manager, name, facts, now))
            for name, facts in zip(manager.workers, workers, strict=True)
        ),
    ]


def print_verdicts(verdicts: list[ClusterReport], output: Format | None) -> int:
    """Returns the exit code, which warnings leave at 0."""
    faults = [fault for verdict in verdicts for fault in verdict.faults]
    errors = sum(not fault.warning for fault in faults)
    if output in (Format.JSON, Format.YAML):
        print_document({"clusters": [_to_json(verdict) for verdict in verdicts]}, output)
    else:
        for verdict in verdicts:
            _print(verdict)
        say()
        say(f"{_count(errors, 'fault')}, {_count(len(faults) - errors, 'warning')}.")
    return Exit.FAILED if errors else 0


def _print(verdict: ClusterReport) -> None:
    version = f" (Kubernetes {verdict.kubernetes})" if verdict.kubernetes else ""
    title = f"{verdict.role} {verdict.name}{version}:"
    say(title if verdict.faults else f"{title} ok", "bold" if verdict.faults else "green")
    for fault in verdict.faults:
        level = "warning" if fault.warning else "FAULT"
        say(f"  {level} {fault.code}: {fault.problem}", "yellow" if fault.warning else "red")
        say(f"    fix: {fault.fix}")


def _to_json(verdict: ClusterReport) -> dict[str, object]:
    faults = [asdict(fault) | {"code": fault.code.value} for fault in verdict.faults]
    return asdict(verdict) | {"faults": faults}


def _version(facts: Facts) -> str:
    return "{}.{}".format(*facts.version) if facts.version else ""


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
