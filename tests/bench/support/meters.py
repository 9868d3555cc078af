"""Measurements taken from the API servers, not from what kfleet says of itself."""

import asyncio
import time
from collections import Counter
from contextlib import asynccontextmanager

from prometheus_client.parser import text_string_to_metric_families

from dispatcher.api.conditions import is_true
from dispatcher.api.kinds import JOB
from dispatcher.controller.cluster import Cluster
from dispatcher.tasks import cancel
from kfleet.sandbox.fleet import MANAGER

_REQUESTS = "apiserver_request_total"
_WRITE_VERBS = {"POST", "PUT", "PATCH", "APPLY", "DELETE", "DELETECOLLECTION"}


async def api_writes(clusters):
    """Every write so far, refused ones included, by cluster, verb, resource and status code."""
    writes = Counter()
    for cluster in clusters:
        text = (await cluster.client.request("GET", "/metrics", accept="text/plain")).decode()
        lines = "".join(line for line in text.splitlines(True) if line.startswith(_REQUESTS))
        for family in text_string_to_metric_families(lines):
            for sample in family.samples:
                labels = sample.labels
                if labels["verb"] in _WRITE_VERBS:
                    resource = f"{labels['resource']}/{labels['subresource']}".rstrip("/")
                    writes[cluster.name, labels["verb"], resource, labels["code"]] += sample.value
    return writes


async def settled_writes(clusters, quiet_seconds=2.0, timeout=120.0):
    """`api_writes` once nothing but Leases is being written, so that clean-up is counted."""
    deadline = time.monotonic() + timeout
    writes = await api_writes(clusters)
    while time.monotonic() < deadline:
        await asyncio.sleep(quiet_seconds)
        before, writes = writes, await api_writes(clusters)
        if all(resource == "leases" for _, _, resource, _ in writes - before):
            break
    return writes


def cpu_by_program(arena):
    """CPU seconds so far. This process submits, watches and runs the fake kubelets."""
    seconds = Counter({"benchmark": time.process_time()})
    for name, controller in arena.controllers.items():
        seconds["manager" if name == MANAGER else "agents"] += controller.cpu_seconds()
    for cluster in arena.clusters:
        for child in (cluster.api_server, cluster.etcd, cluster.controller_manager):
            seconds[child.name] += child.cpu_seconds()
    return seconds


def completions(clusters, namespace):
    """Gives a live mapping from a Job's name to the moment it was first seen Complete."""

    def is_complete(job):
        return b'"Complete"' in job.raw and is_true(job.load(), "Complete")

    return first_seen(clusters, JOB, namespace, is_complete)


@asynccontextmanager
async def first_seen(clusters, kind, namespace, holds):
    """Gives a live mapping from an object's name to the moment at which `holds` first did."""
    seen = {}

    def on_change(_, new):
        if new and holds(new):
            seen.setdefault(new.key[1], time.monotonic())

    watchers = [Cluster(cluster.client) for cluster in clusters]
    for watcher in watchers:
        watcher.watch(kind, namespace=namespace).on_change(on_change)
    tasks = [asyncio.create_task(watcher.run()) for watcher in watchers]
    try:
        for watcher in watchers:
            await watcher.synced()
        yield seen
    finally:
        await cancel(*tasks)
