"""Advice for a team member, with commands that name the job's namespace and cluster."""

from dispatcher.api import reasons
from kfleet.client.jobs.summary import Summary


def advice_for(message: str, job: Summary) -> list[str]:
    """One line for each cause that the message has, by its codes or by its stock wording."""
    return reasons.advice_for(message, job.hint("priority", "CLASS"))
