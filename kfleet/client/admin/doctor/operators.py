"""Finds the operators on the manager that would keep a job from being dispatched."""

import asyncio
from collections.abc import Iterator

from dispatcher.api import kinds
from dispatcher.api.objects import Json
from dispatcher.api.types import Pod
from dispatcher.integrations.old_operators import (
    OPERATOR_LABELS,
    lacks_managed_by,
    old_operators,
    operator_of,
)
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.kube.client import Client
from kfleet.client.admin.doctor.facts import Code, Fault, ManagerFacts
from kfleet.client.installed import get_if_allowed
from kfleet.client.jobs.kinds import served_kinds


async def read_crds(client: Client) -> dict[str, Json]:
    """The CRD of each kind of job that the cluster has and the user may read, by framework."""
    served = await served_kinds(client)
    names = {
        framework: f"{job_kind.kind.plural}.{job_kind.kind.group}"
        for framework, job_kind in JOB_KINDS.items()
        if job_kind.has_crd and job_kind.kind in served
    }
    reads = (get_if_allowed(client, kinds.CRD, "", name) for name in names.values())
    found = zip(names, await asyncio.gather(*reads), strict=True)
    return {framework: crd for framework, crd in found if crd}


async def read_operators(client: Client) -> list[Pod]:
    return await client.list(kinds.POD, labels=OPERATOR_LABELS)


def check_operators(facts: ManagerFacts) -> Iterator[Fault]:
    for operator, where in dict(old_operators(facts.operator_pods)).items():
        names = ", ".join(f"{kind.name}s" for kind in operator.kinds)
        yield Fault(
            Code.OPERATOR_TOO_OLD,
            f"{operator.name} ignores managedBy ({where}), so {names} would run twice and are not "
            "dispatched",
            f"On the manager, {operator.remedy}, or remove it and keep its CRDs.",
        )
    for framework, crd in facts.job_crds.items():
        job_kind = JOB_KINDS[framework]
        if job_kind.can_be_dispatched and lacks_managed_by(job_kind, crd):
            maker = operator_of(job_kind.kind)
            yield Fault(
                Code.OPERATOR_TOO_OLD,
                f"the CRD of {job_kind.kind.name} has no {'.'.join(job_kind.managed_by_path)}, so "
                "such jobs are not dispatched",
                f"On the manager, {maker.remedy if maker else 'upgrade its operator'}, with its "
                "CRDs. Then submit the waiting jobs again.",
            )
