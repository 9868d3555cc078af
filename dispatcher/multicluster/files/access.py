"""Keeps a job with files off a worker where the archive could not move them.

The archive uses the manager's credentials, so the manager asks about its own rights. It asks
beforehand, as a missing right would otherwise show only when a week's outputs are due.
"""

from dataclasses import replace

from dispatcher.api.metadata.files import has_files
from dispatcher.api.reasons import Code
from dispatcher.api.types import MutableWorkload
from dispatcher.multicluster.core.creation import Creation, Proceed
from dispatcher.multicluster.core.steps import CheckRights, RecordFileRights, Right, Step

_REMEMBERED_FOR = 10.0


def check_rights(
    creation: Creation[MutableWorkload], proceed: Proceed[MutableWorkload]
) -> list[Step]:
    dispatch, worker, now = creation.dispatch, creation.worker, creation.now
    namespace = dispatch.key[0]
    if dispatch.job is None or not has_files(dispatch.job):
        return proceed(creation)
    if now < worker.file_rights_at.get(namespace, -_REMEMBERED_FOR) + _REMEMBERED_FOR:
        return proceed(creation)
    needed = (
        Right("watch", "pods"),
        # Which of the two a WebSocket needs depends on the version of Kubernetes.
        Right("get", "pods/exec", namespace),
        Right("create", "pods/exec", namespace),
        Right("get", "pods/log", namespace),
    )

    def then(denied: list[Right]) -> list[Step]:
        if not denied:
            return [RecordFileRights(worker.name, namespace, now), *proceed(creation)]
        rights = ", ".join(f"{right.verb} {right.resource}" for right in denied)
        cause = Code.FILES_FORBIDDEN(rights=rights, worker=worker.name)
        rejected = replace(creation.state, rejection=(dispatch.placement.retry_round, cause))
        return [creation.set_state(rejected)]

    return [CheckRights(needed, then)]
