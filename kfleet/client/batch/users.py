"""Finds a job's owner. As in Slurm, only the owner or an administrator may cancel or hold it.

This guards against accidents. Kubernetes lets every member of a namespace edit or delete its jobs.
"""

import os
import re
from dataclasses import dataclass

from dispatcher.api.kinds import OWN_ACCESS_REVIEW, OWN_USER_REVIEW, WORKLOAD
from dispatcher.api.types import Job
from dispatcher.integrations.tasks import number_of
from dispatcher.jobframework.policy.submission import submitter_of
from kfleet.client.errors import Exit, KfleetError
from kfleet.client.session import Session
from kfleet.client.submit.drafts import local_user, read_submission_info


def owner_of(job: Job) -> str:
    """Returns the authenticated submitter or, if none was recorded, the submitter's login name."""
    return submitter_of(job) or read_submission_info(job).user


def short_owner(job: Job) -> str:
    """Returns the owner without the prefix that makes service accounts look alike in a table."""
    return re.sub("^system:serviceaccount:[^:]+:", "", owner_of(job))


@dataclass(frozen=True, slots=True)
class Caller:
    """The user who runs the command."""

    name: str
    """The user's name, as the API server authenticates it."""

    def owns(self, job: Job) -> bool:
        return owner_of(job) == (self.name if submitter_of(job) else local_user())

    def is_by(self, job: Job, user: str) -> bool:
        """Whether `user` owns the job. The local login name means the caller, as in `-u $USER`."""
        if user == local_user() or (hasattr(os, "getuid") and user == str(os.getuid())):
            return self.owns(job)
        return user in (owner_of(job), short_owner(job))


async def identify(session: Session) -> Caller:
    """Asks the API server who the caller is."""
    review = await session.client.create(OWN_USER_REVIEW, {"metadata": {}})
    return Caller(review["status"]["userInfo"]["username"])


async def is_administrator(session: Session) -> bool:
    """Whether the caller may patch the namespace's Workloads, and so may cancel anyone's job."""
    attributes = {"group": WORKLOAD.group, "resource": WORKLOAD.plural, "verb": "patch"}
    spec = {"resourceAttributes": attributes | {"namespace": session.namespace}}
    review = await session.client.create(OWN_ACCESS_REVIEW, {"metadata": {}, "spec": spec})
    return bool(review["status"]["allowed"])


def permission_denied(job: Job) -> KfleetError:
    return KfleetError(
        f"Access/permission denied: job {number_of(job)} belongs to {owner_of(job) or 'nobody'}",
        "Ask its owner, or an administrator.",
        Exit.FORBIDDEN,
    )


async def require_owner(session: Session, job: Job) -> None:
    """Raises unless the caller owns the job or is an administrator."""
    if not (await identify(session)).owns(job) and not await is_administrator(session):
        raise permission_denied(job)
