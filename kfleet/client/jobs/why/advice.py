"""Gives advice for a reason, with commands that name the job's namespace and cluster."""

from dispatcher.api import reasons
from kfleet.client.jobs.summary import Summary


def advice_for(message: str, job: Summary) -> list[str]:
    """Returns a line for each of the message's codes, or each stock Kueue message in it."""
    return reasons.advice_for(message, job.hint("priority", "CLASS"))
