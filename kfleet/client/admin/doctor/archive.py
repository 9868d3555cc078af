"""Checks that the fleet has an archive, that it answers, and that teams have room in it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import orjson

from dispatcher.api.formats.sizes import format_size
from dispatcher.api.keys import ARCHIVE_QUOTA
from dispatcher.api.kinds import PERSISTENT_VOLUME_CLAIM
from dispatcher.api.objects import status_of
from dispatcher.api.reports.archive import (
    ARCHIVE_UNAVAILABLE,
    NO_ARCHIVE,
    STORE_UNAVAILABLE,
    UPLOAD,
)
from dispatcher.kube.client import ApiError, Client, path_of
from dispatcher.server.rbac.shipped_roles import ARCHIVE_ACCOUNT
from dispatcher.tasks import all_in_order
from kfleet.client.admin.doctor.facts import ArchiveFacts, Code, Fault

_NEARLY_FULL = 0.9
_ANSWER_SECONDS = 10.0


async def gather_archive(client: Client, system: str, namespaces: Iterable[str]) -> ArchiveFacts:
    """Whatever else goes wrong with these requests is the aggregated API's fault, or the user's."""
    facts = ArchiveFacts()

    async def ask(namespace: str) -> None:
        path = path_of(UPLOAD, namespace, "limits")
        try:
            answer = await client.request("GET", path, timeout=_ANSWER_SECONDS, retry=False)
        except ApiError as error:
            if error.reason in (NO_ARCHIVE, ARCHIVE_UNAVAILABLE, STORE_UNAVAILABLE):
                facts.reason, facts.message = error.reason, error.message
        else:
            room = orjson.loads(answer)
            facts.room[namespace] = room["used"], room["quota"]
            facts.disk_is_full |= room["diskIsFull"]

    await all_in_order(ask, sorted(set(namespaces)) or [system], 8)
    if facts.reason:
        with suppress(ApiError):
            if claim := await client.get(PERSISTENT_VOLUME_CLAIM, system, ARCHIVE_ACCOUNT):
                facts.claim_phase = status_of(claim).get("phase", "")
    return facts


def check_archive(facts: ArchiveFacts, system: str) -> Iterator[Fault]:
    lacking = "so jobs can neither upload files nor keep outputs and logs"
    storage = "the chart's archive.storageClass or archive.existingClaim"
    if facts.claim_phase == "Pending":
        yield Fault(
            Code.ARCHIVE_DOWN,
            f"the archive's claim has no volume, {lacking}",
            f"Make a StorageClass the default, or delete the claim and set {storage}. "
            f"See kubectl -n {system} describe pvc {ARCHIVE_ACCOUNT}",
        )
    elif facts.reason == NO_ARCHIVE and not facts.claim_phase:
        fix = f"Set {storage}, or run kfleet archive beside the manager."
        yield Fault(Code.NO_ARCHIVE, f"it has no archive, {lacking}", fix, warning=True)
    elif facts.reason:
        fix = f"Read its log: kubectl -n {system} logs deployment/{ARCHIVE_ACCOUNT}"
        yield Fault(Code.ARCHIVE_DOWN, facts.message, fix)
    if facts.disk_is_full:
        fix = "Raise the chart's archive.size, or shorten kfleet.archive.retention."
        yield Fault(Code.ARCHIVE_FULL, "the archive's disk is full, so it stores nothing new", fix)
    for namespace, (used, quota) in sorted(facts.room.items()):
        if used > _NEARLY_FULL * quota:
            yield Fault(
                Code.ARCHIVE_FULL,
                f"namespace {namespace} uses {format_size(used)} of its {format_size(quota)} "
                "in the archive",
                f"See kfleet files list -n {namespace}, or give it more: kubectl annotate "
                f"--overwrite namespace {namespace} {ARCHIVE_QUOTA}={(2 * used >> 30) + 1}Gi",
                warning=True,
            )
