"""A cluster in memory that answers the Slurm commands, with the jobs of `cases.SCENE`."""

import time
from contextlib import asynccontextmanager

import orjson

from dispatcher.api import keys, kinds
from dispatcher.api.formats.selectors import parse_selector
from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import clone, labels_of, name_of
from dispatcher.api.reports.fleet_view import Share, WorkerView, write_view
from dispatcher.kube.errors import ApiError
from kfleet.client.batch.manifest import draft_job
from kfleet.client.session import Session
from kfleet.client.submit.drafts import numbered
from kfleet.sandbox.manifests import build
from tests.unit.slurm.commands.record import DIRECTORY
from tests.unit.slurm.support import base_job, request

NAMESPACE = "root"
"""Slurm's account for the user who recorded the answers."""


def _merged(obj, patch):
    if not isinstance(patch, dict):
        return patch
    fields = {**(obj or {}), **{key: _merged((obj or {}).get(key), patch[key]) for key in patch}}
    return {key: value for key, value in fields.items() if value is not None}


class Cluster:
    server = "https://manager"

    def __init__(self):
        self.objects = []
        parameters = {"apiGroup": kinds.KUEUE_GROUP, "kind": "MultiKueueConfig", "name": "fleet"}
        dispatch = {"controllerName": keys.DISPATCH_CONTROLLER, "parameters": parameters}
        self.add(kinds.ADMISSION_CHECK, "fleet", spec=dispatch)
        self.add(kinds.MULTIKUEUE_CONFIG, "fleet", spec={"clusters": ["n1", "n2"]})
        checks = {"admissionChecksStrategy": {"admissionChecks": [{"name": "fleet"}]}}
        self.add(kinds.CLUSTER_QUEUE, "fleet", spec=checks)
        for name in ("batch", "gpu"):
            self.add(kinds.LOCAL_QUEUE, name, NAMESPACE, spec={"clusterQueue": "fleet"})
        for name in ("n1", "n2"):
            shares = {"cpu": Share(4000, 32_000), "memory": Share(0, 256_000 << 20)}
            view = WorkerView(flavors={"a100": shares})
            write_view(self.add(kinds.MULTIKUEUE_CLUSTER, name, spec={}), view, 0)

    def add(self, kind, name, namespace="", **fields):
        active = {"conditions": [{"type": "Active", "status": "True"}]}
        obj = build(kind, name, namespace, status=active, **fields)
        obj["metadata"] |= {"uid": name, "resourceVersion": "1"}
        self.objects.append(obj)
        return obj

    def submit(self, number, options, command="true", **status):
        asked = request(f"#!/bin/sh\n{command}\n", options, name="wrap", directory=DIRECTORY)
        base = base_job(claim="data")
        base["spec"]["template"]["spec"]["containers"][0]["volumeMounts"][0]["mountPath"] = "/tmp"
        base["metadata"]["namespace"] = NAMESPACE
        base["metadata"]["labels"][keys.QUEUE_NAME] = asked.settings.get("partition", "batch")
        job, _ = numbered(draft_job(base, asked, "kfleet"), number)
        now = format_time(time.time() - 1)
        job["metadata"] |= {"uid": f"job-{number}", "resourceVersion": "1"}
        job["metadata"]["creationTimestamp"] = now
        job["metadata"]["annotations"][keys.SUBMITTER] = "root"
        job["spec"] |= {"managedBy": keys.DISPATCH_CONTROLLER, "suspend": not status}
        if status:
            job["metadata"]["annotations"][keys.CLUSTER] = "n1"
            for condition in status.get("conditions", ()):
                condition |= {"status": "True", "lastTransitionTime": now}
            job["status"] = {"startTime": now, **status}
        self.objects.append(job)
        return job

    @asynccontextmanager
    async def open(self):
        yield Session(self, NAMESPACE)

    async def list(self, kind, namespace="", *, labels="", fields=""):
        found = (obj for obj in self.objects if obj["kind"] == kind.name)
        return [
            clone(o) for o in found if not labels or parse_selector(labels).matches(labels_of(o))
        ]

    async def get(self, kind, namespace, name):
        return next((obj for obj in await self.list(kind) if name_of(obj) == name), None)

    async def create(self, kind, body):
        return {"status": {"userInfo": {"username": "root"}, "allowed": False}}

    async def request(self, method, path, *, body=None, **_):
        if method != "PATCH":
            raise ApiError(404, "NotFound", "the server could not find the resource", details={})
        [job] = [obj for obj in self.objects if path.endswith(f"/jobs/{name_of(obj)}")]
        job.update(_merged(job, body))
        return orjson.dumps(job)
