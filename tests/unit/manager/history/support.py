"""Jobs, Workloads and pods as clusters show them, and a short way to record and to ask."""

import itertools

from dispatcher.api import keys
from dispatcher.api.conditions import Condition, set_condition
from dispatcher.api.formats.times import format_time, parse_time
from dispatcher.api.objects import clone
from dispatcher.api.placement import Placement, Winner, write_placement
from dispatcher.api.reports.history import read_history, write_history
from dispatcher.integrations.registry import kind_of_owner
from dispatcher.jobframework.workload.ownership import new_workload
from kfleet.sandbox.manifests import GPU, build_job
from manager.archive.history.database import job_queries, pod_ledger
from manager.archive.history.database.job_queries import JobQuery
from manager.archive.history.database.ledger import open_ledger
from manager.archive.history.database.usage_queries import UsageQuery, sum_usage
from manager.archive.history.making.jobs import observe
from manager.archive.history.making.pods import observe_pod
from manager.recording.reports import Sighting

NOON = parse_time("2030-01-31T12:00:00Z")
HOUR = 3600
REQUESTS = {"cpu": 2, "memory": "4Gi", GPU: 1}
_serials = itertools.count(1)


def _identity(created):
    number = next(_serials)
    uid = f"{number:08x}-0000-4000-8000-000000000000"
    return {"uid": uid, "resourceVersion": str(number), "creationTimestamp": format_time(created)}


def _next_version(obj):
    edited = clone(obj)
    edited["metadata"]["resourceVersion"] = str(next(_serials))
    return edited


def new_job(name="train", namespace="vision", user="ada", created=NOON, **options):
    options.setdefault("requests", REQUESTS)
    job = build_job(namespace, name, options.pop("queue", "main"), **options)
    job["metadata"] |= _identity(created)
    job["metadata"]["annotations"][keys.SUBMITTER] = user
    return job


def ended(job, at, succeeded=True, message=""):
    job = _next_version(job)
    condition = Condition("Complete" if succeeded else "Failed", True, "", message)
    set_condition(job, condition, at)
    return job


def workload_of(job, dispatched=True):
    workload = new_workload(kind_of_owner(job), job, dispatched=dispatched)
    workload["metadata"] |= _identity(parse_time(job["metadata"]["creationTimestamp"]))
    return workload


def admitted(workload, at, flavor="a100"):
    workload = with_condition(workload, "Admitted", at)
    assignments = [
        {"name": pod_set["name"], "count": pod_set["count"], "flavors": {"cpu": flavor}}
        for pod_set in workload["spec"]["podSets"]
    ]
    workload["status"]["admission"] = {"clusterQueue": "all", "podSetAssignments": assignments}
    return workload


def placed(workload, worker, at, attempt=1):
    workload = admitted(workload, at)
    write_placement(workload, Placement(attempt, winner=Winner(worker, "remote", at)), at)
    history = read_history(workload)
    history.begin(attempt, worker, at)
    write_history(workload, history, at)
    return workload


def left(workload, at, reason="Preempted", message="", attempt=1):
    workload = _next_version(workload)
    del workload["status"]["admission"]
    write_placement(workload, Placement(attempt + 1), at)
    history = read_history(workload)
    history.end(attempt, reason, message, at)
    write_history(workload, history, at)
    return workload


def with_condition(workload, name, at, reason="", message=""):
    workload = _next_version(workload)
    set_condition(workload, Condition(name, True, reason or name, message), at)
    return workload


def pod_of(job, workload, at, attempt=1, index=None):
    labels = {keys.WORKLOAD_UID: workload["metadata"]["uid"], keys.ATTEMPT: str(attempt)}
    metadata = _identity(at) | {"namespace": job["metadata"]["namespace"], "labels": labels}
    metadata["name"] = f"{job['metadata']['name']}-{metadata['resourceVersion']}"
    metadata["annotations"] = {} if index is None else {keys.COMPLETION_INDEX: str(index)}
    status = {"phase": "Running", "startTime": format_time(at)}
    return {"metadata": metadata, "spec": clone(job["spec"]["template"]["spec"]), "status": status}


def exited(pod, at, code=0, *, deleted=False, reason=""):
    pod = _next_version(pod)
    terminated = {"exitCode": code, "finishedAt": format_time(at), "reason": reason}
    pod["status"]["phase"] = "Failed" if code else "Succeeded"
    pod["status"]["containerStatuses"] = [{"name": "main", "state": {"terminated": terminated}}]
    if deleted:
        pod["metadata"]["deletionTimestamp"] = format_time(at + 30)
    return pod


class Books:
    def __init__(self, database):
        self.database = database
        self.now = NOON + 100 * HOUR
        self.prices = {"cloud": {"cpu": 0.5, GPU: 2.0}}

    def ledger(self):
        return open_ledger(self.database, self.now)

    def see(self, job, *workloads, gone=False, complete=True):
        self.sight(Sighting(kind_of_owner(job), job, workloads, gone, complete))

    def sight(self, sighting):
        with self.ledger() as ledger:
            ledger.record(observe(sighting, lambda name: self.prices.get(name, {}), self.now))

    def see_pod(self, pod, worker="cloud", job_uids=(), gone=False):
        with self.ledger() as ledger:
            seen = observe_pod(pod, worker, job_uids, self.now, gone=gone)
            return pod_ledger.record_pod(ledger, seen)

    def follow(self, *workers):
        with self.ledger() as ledger:
            for worker in workers:
                pod_ledger.put_cursor(ledger, pod_ledger.Cursor(worker, "1", 0.0, 0.0))

    def ask(self, query, *arguments):
        with self.database.reading() as connection:
            return query(connection, *arguments)

    def jobs(self, **fields):
        return self.ask(job_queries.find_jobs, JobQuery(**fields)).jobs

    def names(self, **fields):
        return [job.name for job in self.jobs(**fields)]

    def of(self, query, job, *arguments):
        metadata = job["metadata"]
        job_id, _ = self.ask(job_queries.get_job, metadata["namespace"], metadata["uid"])
        return self.ask(query, job_id, *arguments)

    def usage(self, **fields):
        return self.ask(sum_usage, UsageQuery(**fields), self.now)

    def hours(self, resource=GPU, **fields):
        return round(sum(row.hours.get(resource, 0) for row in self.usage(**fields)), 3)
