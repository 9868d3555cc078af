"""A leading manager, wired by `manager.main`, with its own cluster and three workers in memory."""

import asyncio
from base64 import b64decode, b64encode
from contextlib import asynccontextmanager
from unittest import mock

import jsonpatch
import orjson

from dispatcher.api import keys, kinds
from dispatcher.api.conditions import is_true
from dispatcher.api.config import parse_configuration
from dispatcher.api.objects import name_of
from dispatcher.controller.cluster import Cluster
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.kube.client import Client
from dispatcher.multicluster.clusters.credentials.contexts import single_context
from dispatcher.multicluster.clusters.credentials.kubeconfig import SECRET_KEY
from dispatcher.server.process import Process
from dispatcher.tasks import Tasks
from dispatcher.webhooks.server import answer_admission
from kfleet.sandbox.manifests import DEFAULT_FLAVOR, build, build_job
from kfleet.sandbox.waiting import eventually
from manager.clusters import kubeconfig as connector
from manager.main import setup
from tests.bench.support.in_memory.server import Server
from tests.bench.support.in_memory.stand_ins import StandIns
from tests.bench.support.in_memory.transport import InMemoryTransport
from tests.bench.support.in_memory.worker import ScriptedWorker
from tests.simulation.cluster.api_server import merge
from tests.simulation.manifests import NAMESPACE, QUEUE, install_queue

WORKERS = ("worker1", "worker2", "worker3")

# The user API needs a port, and does nothing for a job that is not kept.
_CONFIGURATION = b"""
apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
kfleet: {keepFinishedFor: 0s, userAPI: false}
"""
_JOB_DEFAULTS = {
    "completionMode": "NonIndexed",
    "manualSelector": False,
    "podReplacementPolicy": "TerminatingOrFailed",
    "suspend": False,
    "template": {
        "spec": {
            "dnsPolicy": "ClusterFirst",
            "schedulerName": "default-scheduler",
            "securityContext": {},
            "terminationGracePeriodSeconds": 30,
        }
    },
}


class Fleet:
    def __init__(self, cpus):
        """`cpus` is the quota of each worker."""
        self.stand_ins = StandIns()
        self.manager = Server("manager", self.stand_ins)
        self.workers = {name: ScriptedWorker(name, self.stand_ins, cpus) for name in WORKERS}
        self._completions = {}
        self._install(cpus * len(WORKERS))
        self.manager.watchers[kinds.JOB].append(self._job_changed)
        configuration, _ = parse_configuration(_CONFIGURATION, frameworks=JOB_KINDS)
        cluster = Cluster(Client(InMemoryTransport(self.manager)))
        self.process = Process(cluster, configuration, "manager", "alone")

    @asynccontextmanager
    async def running(self):
        process = self.process
        with mock.patch.object(connector, "connect_document", self._connect):
            setup(process)
            async with Tasks() as tasks:
                tasks.spawn("informers", process.cluster.run)
                await process.cluster.synced()
                for name, run in (*process.replica_tasks, *process.leader_tasks):
                    tasks.spawn(name, run)
                await eventually(self._is_active, what="the queue and the workers to be Active")
                yield self

    async def submit(self, name):
        """Sends a Job through the webhook's handler. Returns a future of its completion."""
        review = await self.stand_ins.ask(_review_of, name)
        webhook = self.process.webhooks["/mutate/jobs"]
        answer = orjson.dumps(await answer_admission(webhook, orjson.loads(review)))
        completion = self._completions[name] = asyncio.get_running_loop().create_future()
        await self.stand_ins.ask(self._create_job, review, answer)
        return completion

    async def _connect(self, _kubeconfig, *, name):
        return Client(InMemoryTransport(self.workers[name]), name)

    def _install(self, cpus):
        create = self.manager.create
        install_queue(self.manager, cpus, False, list(WORKERS), DEFAULT_FLAVOR)
        create(kinds.NAMESPACE, build(kinds.NAMESPACE, keys.SYSTEM_NAMESPACE))
        for name in WORKERS:
            kubeconfig = single_context({"server": f"https://{name}.invalid"}, {"token": "unused"})
            data = {SECRET_KEY: b64encode(orjson.dumps(kubeconfig)).decode()}
            create(kinds.SECRET, build(kinds.SECRET, name, keys.SYSTEM_NAMESPACE, data=data))
            spec = {"clusterSource": {"kubeConfig": {"locationType": "Secret", "location": name}}}
            create(kinds.MULTIKUEUE_CLUSTER, build(kinds.MULTIKUEUE_CLUSTER, name, spec=spec))

    def _is_active(self):
        watched = (kinds.MULTIKUEUE_CLUSTER, kinds.ADMISSION_CHECK, kinds.CLUSTER_QUEUE)
        return all(is_true(obj, "Active") for kind in watched for obj in self.manager.all(kind))

    def _create_job(self, review, answer):
        answer = orjson.loads(answer)
        assert answer["allowed"], answer
        patch = orjson.loads(b64decode(answer["patch"]))
        self.manager.create(kinds.JOB, jsonpatch.apply_patch(orjson.loads(review)["object"], patch))

    def _job_changed(self, _, job):
        if job and is_true(job, "Complete") and name_of(job) in self._completions:
            self._completions.pop(name_of(job)).set_result(None)


def _review_of(name):
    job = build_job(NAMESPACE, name, QUEUE)
    job["spec"] = merge(_JOB_DEFAULTS, job["spec"])
    return orjson.dumps({"operation": "CREATE", "namespace": NAMESPACE, "object": job})
