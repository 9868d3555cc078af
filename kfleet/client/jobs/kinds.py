"""Finds out which kinds of job a cluster has, including those that its configuration declares."""

import asyncio

from dispatcher.api.formats.shapes import parse_json
from dispatcher.api.kinds import CONFIG_MAP, Kind
from dispatcher.integrations.registry import JOB_KINDS, declare_kinds
from dispatcher.kube.api_groups import ApiGroups
from dispatcher.kube.client import Client
from kfleet.client.installed import find_published

_PUBLISHED = "kfleet-versions"


async def learn_declared_kinds(client: Client) -> None:
    """Adds to `JOB_KINDS` the kinds of `kfleet.jobKinds`, as kfleet publishes them."""
    published = await find_published(client, CONFIG_MAP, _PUBLISHED) or {}
    declare_kinds(parse_json((published.get("data") or {}).get("jobKinds", ""), [dict]) or ())


async def served_kinds(client: Client) -> list[Kind]:
    """The kinds of job that the cluster may have. Job is the first."""
    groups = ApiGroups(client)
    await asyncio.gather(learn_declared_kinds(client), groups.refresh())
    kinds = [job_kind.kind for job_kind in JOB_KINDS.values()]
    return [kind for kind in kinds if not (kind.add_on and await groups.lacks(kind.api_version))]
