"""The time limit that budgets give to a job that states none."""

from dispatcher.api import keys
from dispatcher.api.actions import Action, event, update
from dispatcher.api.budgets import Terms, all_terms
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.metadata.time_limits import LONGEST_LIMIT, describe_seconds, read_time_limits
from dispatcher.api.objects import Key, editable, labels_of, status_of
from dispatcher.api.queues import cluster_queue_behind, dispatch_check_of
from dispatcher.api.store import ClusterView
from dispatcher.api.types import ClusterQueue
from dispatcher.api.workloads import is_finished
from dispatcher.jobframework.policy.time_limits import stated_limit
from dispatcher.jobframework.workload.ownership import prebuilt_name
from dispatcher.limits import runs
from dispatcher.multicluster.clusters.checks import config_name_of
from dispatcher.multicluster.clusters.members import members_of


def budgets_of_queue(view: ClusterView, namespace: str, queue: ClusterQueue) -> list[Terms]:
    """Returns the budgets that may cover a job, the one with the shortest default limit first."""
    found = [terms for terms in all_terms(view) if terms.team in ("", namespace)]
    if any(terms.worker for terms in found):
        check = dispatch_check_of(view, queue)
        workers = members_of(view, config_name_of(check) or "") if check else []
        found = [terms for terms in found if terms.worker in ("", *workers)]
    return sorted(found, key=lambda terms: (terms.default_time_limit, terms.name))


def describe_default(terms: Terms, seconds: int) -> str:
    return (
        f"The job gets a time limit of {describe_seconds(seconds)}, because budget {terms.name} "
        "covers its queue"
    )


def decide_default_limit(view: ClusterView, key: Key) -> list[Action]:
    """Gives a limit to a waiting job that was submitted before its queue had a budget."""
    workload = view.get(WORKLOAD, *key)
    if workload is None or is_finished(workload) or status_of(workload).get("admission"):
        return []
    found = runs.job_of(view, workload)
    queue = cluster_queue_behind(view, key[0], workload["spec"].get("queueName", ""))
    if found is None or queue is None or not (budgets := budgets_of_queue(view, key[0], queue)):
        return []
    job_kind, job = found
    is_limited = (stated_limit(job_kind, job) or LONGEST_LIMIT) < LONGEST_LIMIT
    if is_limited or prebuilt_name(job) or not job_kind.is_suspended(job):
        return []
    try:
        seconds = read_time_limits(queue).default or budgets[0].default_time_limit
    except ValueError:
        return []  # The webhook would refuse the edit. The job's reason says that it has no limit.
    # The label counts the time of earlier runs too.
    earlier = status_of(workload).get("accumulatedPastExecutionTimeSeconds", 0)
    edited = editable(job)
    limit = {keys.MAX_EXECUTION_SECONDS: str(earlier + seconds)}
    edited["metadata"]["labels"] = {**labels_of(job), **limit}
    told = event(job_kind.kind, job, "TimeLimited", describe_default(budgets[0], seconds))
    return [*update(job_kind.kind, job, edited), told]
