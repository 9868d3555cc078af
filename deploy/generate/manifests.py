"""The plain manifests: the chart, rendered with its defaults for each role."""

import asyncio
from pathlib import Path

import yaml

from deploy.generate.files import CHART, MANIFESTS, Files, as_yaml
from dispatcher.api.keys import SYSTEM_NAMESPACE
from dispatcher.api.kinds import CRD, PERSISTENT_VOLUME_CLAIM
from dispatcher.api.objects import Json
from dispatcher.server.rbac.shipped_roles import ACCOUNTS


class HelmError(Exception):
    pass


async def run_helm(helm: Path, *arguments: str | Path) -> str:
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(helm, *arguments, stdout=pipe, stderr=pipe)
    output, complaint = await process.communicate()
    if process.returncode:
        raise HelmError(f"{complaint.decode()}{output.decode()[-2000:]}")
    return output.decode()


async def render(helm: Path, *flags: str) -> list[Json]:
    namespace = f"--namespace={SYSTEM_NAMESPACE}"
    text = await run_helm(helm, "template", "kfleet", CHART, namespace, *flags)
    return [obj for obj in yaml.load_all(text, yaml.CSafeLoader) if obj]


async def build(helm: Path) -> Files:
    files = {}
    for role in ACCOUNTS:
        objects = await render(helm, f"--set=role={role}")
        crds = [obj for obj in objects if obj["kind"] == CRD.name]
        files[MANIFESTS / "base" / "crds.yaml"] = as_yaml(*crds)
        # Deleting kfleet.yaml uninstalls, and must not take users' results with it.
        if claims := [obj for obj in objects if obj["kind"] == PERSISTENT_VOLUME_CLAIM.name]:
            files[MANIFESTS / role / "claim.yaml"] = as_yaml(*claims)
        rest = (obj for obj in objects if obj not in crds and obj not in claims)
        files[MANIFESTS / role / "kfleet.yaml"] = as_yaml(*rest)
    return files
