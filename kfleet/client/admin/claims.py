"""Lists, declares and moves the claims that jobs mount on workers."""

from typing import Literal, TypedDict

from dispatcher.api import kinds
from dispatcher.api.metadata.claims import (
    CLAIM_HOME,
    DECLARATIONS,
    HOME_LABEL,
    Home,
    build_home,
    declaration,
    home_name,
    read_home,
)
from dispatcher.api.metadata.values import parse_claim_name
from dispatcher.api.objects import annotations_of, controller_of, name_of, status_of
from dispatcher.api.types import MutableConfigMap, MutableNamespace
from dispatcher.api.workloads import is_finished, is_placed
from dispatcher.integrations.references import written_storage
from dispatcher.jobframework.edits import set_annotation
from dispatcher.kube.client import Client
from dispatcher.multicluster.core.dispatch import templates_of
from kfleet.client.admin.changes import Changes
from kfleet.client.errors import KfleetError, not_found, parse_argument
from kfleet.client.hints import hint
from kfleet.client.session import Session


class ClaimRow(TypedDict):
    """A claim with a home, which is the worker where a job first wrote to it."""

    namespace: str
    claim: str
    home: str
    origin: str
    declared: str
    """Either "shared" or "scratch", or empty if the claim's Namespace declares neither."""


async def read_homes(client: Client, system: str) -> list[Home]:
    """Every claim's home, from the ConfigMaps in the manager's namespace `system`."""
    stored = await client.list(CLAIM_HOME, system, labels=HOME_LABEL)
    return sorted(filter(None, map(read_home, stored)), key=lambda h: (h.namespace, h.claim))


async def list_homes(session: Session, namespace: str, system: str) -> list[ClaimRow]:
    """The claims that have a home, in one namespace or, if that is empty, in all."""
    homes = await read_homes(session.client, system)
    namespaces = {name_of(found): found for found in await session.client.list(kinds.NAMESPACE)}
    return [
        ClaimRow(
            namespace=home.namespace,
            claim=home.claim,
            home=home.worker,
            origin=home.origin,
            declared=declaration(home.claim, [namespaces.get(home.namespace)]),
        )
        for home in homes
        if namespace in ("", home.namespace)
    ]


async def declare(
    changes: Changes, claim: str, declared: Literal["shared", "scratch", "undeclared"]
) -> None:
    """Declares a claim "shared", "scratch" or "undeclared", in its Namespace's annotations."""
    session = changes.session
    parse_argument("the claim", parse_claim_name, claim)

    def edit(namespace: MutableNamespace) -> None:
        for name, key in DECLARATIONS.items():
            entries = map(str.strip, annotations_of(namespace).get(key, "").split(","))
            kept = [entry for entry in entries if entry and entry != claim]
            set_annotation(
                namespace, key, ",".join([*kept, claim] if name == declared else kept) or None
            )
        if (actual := declaration(claim, [namespace]) or "undeclared") != declared:
            cause = f"namespace {session.namespace} declares every claim {actual}"
            raise KfleetError(cause, "Replace the * in its annotations with a list of claims.")

    await changes.edit(
        kinds.NAMESPACE, await session.require(kinds.NAMESPACE, session.namespace), edit
    )


async def move(changes: Changes, claim: str, worker: str, system: str) -> None:
    """Makes the worker the claim's home. It copies no data."""
    session = changes.session
    parse_argument("the claim", parse_claim_name, claim)
    namespace = await session.require(kinds.NAMESPACE, session.namespace)
    await session.require(kinds.MULTIKUEUE_CLUSTER, worker)
    await _refuse_while_written(session, claim, except_on=worker)
    wanted = build_home(Home(session.namespace, claim, worker, "moved"), system, namespace)

    def set_home(stored: MutableConfigMap) -> None:
        stored["data"] = wanted["data"]

    await changes.ensure(CLAIM_HOME, wanted, set_home)


async def forget(changes: Changes, claim: str, system: str) -> None:
    """Removes the claim's home, so that the next job to write to it sets a new one."""
    session = changes.session
    stored = await session.client.get(CLAIM_HOME, system, home_name(session.namespace, claim))
    if stored is None:
        homes = await read_homes(session.client, system)
        known = (home.claim for home in homes if home.namespace == session.namespace)
        raise not_found("home of claim", claim, known, namespace=session.namespace)
    await _refuse_while_written(session, claim)
    await changes.delete(CLAIM_HOME, stored)


async def _refuse_while_written(session: Session, claim: str, except_on: str = "") -> None:
    """Refuses while a job writes to the claim, because later jobs would miss what it writes."""
    for workload in await session.client.list(kinds.WORKLOAD, session.namespace):
        running = is_placed(workload) and not is_finished(workload)
        elsewhere = status_of(workload).get("clusterName") != except_on
        if running and elsewhere and claim in written_storage(templates_of(workload)):
            job = (controller_of(workload) or workload["metadata"])["name"]
            pause = hint("stop", "workload", name_of(workload), namespace=session.namespace)
            raise KfleetError(
                f"job {job} is writing to claim {claim}", f"Wait for it, or pause it: {pause}"
            )
