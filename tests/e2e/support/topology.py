"""Racks of Nodes for one test, and jobs that ask to be placed on them."""

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.topology import Domains
from dispatcher.api.kinds import JOB, POD
from kfleet.sandbox.manifests import GPU, RACK, build_job, build_racks, resource_groups
from kfleet.sandbox.queues import DEFAULT_QUEUE, add_node_group

QUOTA = {"cpu": 100, GPU: 100}
ONE_RACK = {keys.REQUIRED_TOPOLOGY: RACK}


async def racked_queue(queues, cluster, spec=None, **shape):
    """By default two racks of two hosts with two GPUs each. Returns the Nodes' prefix."""
    group = queues.namespace
    await add_node_group(queues, cluster, group, build_racks(group, **shape))
    await queues.local(cluster, resourceGroups=resource_groups(QUOTA, group), **(spec or {}))
    return f"{group}-b1"


async def submit(jobs, name, pods, asks=ONE_RACK, *, gpus=1, **options):
    options = {"seconds": "forever", "completionMode": "Indexed"} | options
    job = build_job(jobs.namespace, name, DEFAULT_QUEUE, pods=pods, requests={GPU: gpus}, **options)
    job["spec"]["template"]["metadata"]["annotations"] |= asks
    return await jobs.cluster.client.create(JOB, job)


def hosts_of(workload):
    """Of each rank of its first pod set."""
    assignment = workload["status"]["admission"]["podSetAssignments"][0]
    domains = Domains.read(assignment["topologyAssignment"])
    return [values[-1] for values, count in domains.counts for _ in range(count)]


async def live_pods(jobs, name):
    pods = await jobs.cluster.client.list(POD, jobs.namespace, labels=f"job-name={name}")
    live = [pod for pod in pods if pod["status"]["phase"] in ("Pending", "Running")]
    return sorted(live, key=lambda pod: int(pod["metadata"]["labels"][keys.COMPLETION_INDEX]))


async def nodes_of(jobs, name):
    """Where each rank's pod is bound."""
    return [pod["spec"].get("nodeName") for pod in await live_pods(jobs, name)]


def says(text, condition="QuotaReserved"):
    return lambda workload: text in (find_condition(workload, condition) or {}).get("message", "")
