"""Checks at submission that a job's messages would arrive."""

from contextlib import suppress

from dispatcher.api.metadata.notify import read_subscription
from dispatcher.api.reports.records import CHANNEL
from dispatcher.api.types import HasMetadata
from dispatcher.kube.client import ApiError, path_of
from kfleet.client.history.records import NoHistoryError, ask
from kfleet.client.session import Session


async def warn_of_lost_messages(session: Session, job: HasMetadata) -> None:
    """Only warns, as a job is worth running even if nobody will be told of it."""
    if (subscription := read_subscription(job)) is None:
        return
    path = path_of(CHANNEL, job["metadata"]["namespace"])
    with suppress(ApiError):
        try:
            answer = await ask(session, path, {"to": ",".join(subscription.destinations)})
            problems = [item["problem"] for item in answer["items"] if item["problem"]]
        except NoHistoryError as error:
            problems = [] if error.is_installed else ["this fleet has no archive to send it"]
        for problem in problems:
            session.notify(f"Warning: a message about this job will not be sent: {problem}.")
