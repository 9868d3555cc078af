"""The life of one replica.

It starts in the order of `run` and stops in the reverse order: the leader's work ends, then the
Lease is released, and the ports close last.
"""

import asyncio
import os
import socket
import uuid
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

import structlog
import tenacity
from aiohttp import web

from dispatcher.api.kinds import SELF_REVIEW, SERVICE_ACCOUNT
from dispatcher.api.types import OwnerReference
from dispatcher.controller.election import ElectionTimers, LeaderElection, lead_unelected
from dispatcher.kube.client import Client
from dispatcher.kube.errors import ApiError
from dispatcher.server.conflicting_controllers import ConflictDetector
from dispatcher.server.errors import FatalError
from dispatcher.server.http import probe_app, serving
from dispatcher.server.installation import install
from dispatcher.server.installation.registration import Registration
from dispatcher.server.memory import short_pauses
from dispatcher.server.metrics.endpoint import guarded_metrics_app
from dispatcher.server.options import Options, parse_listen
from dispatcher.server.process import Process, Run
from dispatcher.tasks import Tasks
from dispatcher.webhooks.configurations import PROBES
from dispatcher.webhooks.endpoint import WEBHOOK_NAME, Address, Endpoint
from dispatcher.webhooks.server import webhook_app


def replica_identity(listen: Address) -> str:
    """The name under which this replica holds the Lease.

    A process that replaces a crashed one gets the same name, and so leads again at once.
    A replica holds its `--listen` port for as long as it runs. So no two live processes share a
    running kernel, a network namespace and that address.
    """
    try:
        kernel = Path("/proc/sys/kernel/random/boot_id").read_text()
        place = f"{kernel} {Path('/proc/self/ns/net').readlink()} {listen}"
    except OSError:
        place = str(uuid.uuid4())
    return f"{socket.gethostname()}_{sha256(place.encode()).hexdigest()[:16]}"


async def lease_owners(client: Client, namespace: str) -> list[OwnerReference]:
    """A reference to the process's own service account, if that is in the Lease's namespace.

    Uninstalling deletes the account and its roles before the pods have stopped, so the leader can
    no longer release its Lease. The garbage collector then deletes the Lease with its owner.
    """
    try:
        user = (await client.create(SELF_REVIEW, {"metadata": {}}))["status"]["userInfo"]
    except ApiError:
        # A Lease without an owner works as well, and expires after an uninstall.
        return []
    prefix, _, name = user["username"].rpartition(":")
    if prefix != f"system:serviceaccount:{namespace}" or "uid" not in user:
        return []
    return [{"apiVersion": "v1", "kind": SERVICE_ACCOUNT.name, "name": name, "uid": user["uid"]}]


log = structlog.get_logger()

OLDEST_MANAGER_KUBERNETES = (1, 32)
_START_TIMEOUT = 15.0
_METRICS_KEY = "metrics.bindAddress"
_NO_ANSWER = ("Timeout", "Unreachable")
_T = TypeVar("_T")


class Replica:
    """Opens the ports, installs, syncs the caches, and runs the leader's tasks while it leads."""

    def __init__(self, process: Process, options: Options) -> None:
        self._process = process
        self._options = options
        self._client = process.cluster.client
        self._endpoint = Endpoint(process.namespace, options.webhook_address)
        self._registration = Registration(process, self._endpoint, installs=options.install)
        self._conflicts = ConflictDetector(process, lease_name(process))
        self._synced = asyncio.Event()
        self._prepared = False

    async def run(self) -> None:
        """Runs until it is cancelled, or raises LeadershipLostError."""
        process = self._process
        stated = process.configuration.metrics.bind_address
        metrics_address = parse_listen(stated, _METRICS_KEY) if stated else None
        async with AsyncExitStack() as stack:
            # If the metrics have a guarded port, the open port must not serve them too.
            probes = probe_app(self._why_not_ready, with_metrics=metrics_address is None)
            await stack.enter_async_context(serving(probes, self._options.listen, "--listen"))
            await self._check_version()
            await self._prepare_certificate()
            # The port is opened before it is registered, so a mistake here breaks no other replica.
            await self._serve_webhooks(stack)
            if process.user_api_routes:
                await self._serve_user_api(stack)
            if metrics_address:
                app, tls = guarded_metrics_app(self._client), self._registration.tls
                await stack.enter_async_context(serving(app, metrics_address, _METRICS_KEY, tls))
            await self._prepare_crds()

            stack.enter_context(short_pauses(lambda: cached_objects(process)))
            tasks = await stack.enter_async_context(Tasks())
            self._prepared = True
            tasks.spawn("webhook registration", self._registration.run)
            tasks.spawn("informers", process.cluster.run)
            await process.cluster.synced()
            self._synced.set()
            log.info("caches are synced")
            for name, run in process.replica_tasks:
                tasks.spawn(name, run)
            await lead_until_restored(process, self._lead)

    def _why_not_ready(self) -> str:
        if not self._prepared:
            return "starting"
        if self._synced.is_set():
            return self._registration.problem
        return unsynced(self._process) or "caches are not synced"

    async def _check_version(self) -> None:
        version = await _retry(
            f"reach {self._client.server}", lambda: self._client.version(timeout=5, retry=False)
        )
        if self._process.role == "manager":
            require_managed_by(version)

    async def _prepare_certificate(self) -> None:
        namespace = self._process.namespace
        if self._options.install:
            await _retry(
                f"create the namespace {namespace}",
                lambda: install.ensure_namespace(self._client, namespace),
            )
        await _retry(
            f"keep the webhooks' certificate in the Secret {namespace}/{WEBHOOK_NAME}",
            self._registration.load_authority,
        )

    async def _serve_webhooks(self, stack: AsyncExitStack) -> None:
        process, endpoint = self._process, self._endpoint
        if endpoint.address is None and "KUBERNETES_SERVICE_HOST" not in os.environ:
            log.warning(
                "outside a cluster the API server can call the webhooks only with --webhook-url",
                service=endpoint.host,
            )
        app = webhook_app(
            [*process.webhooks.values(), *PROBES.values()], process.convert, self._synced
        )
        await stack.enter_async_context(
            serving(app, self._options.webhook_listen, "the webhooks", self._registration.tls)
        )

    async def _serve_user_api(self, stack: AsyncExitStack) -> None:
        app, registration = web.Application(), self._registration
        app.add_routes(self._process.user_api_routes)
        address, purpose = self._options.user_api_listen, "the user API (--user-api-port)"
        port = await stack.enter_async_context(
            serving(app, address, purpose, registration.user_api_tls)
        )
        log.info("serving the user API", port=port)
        self._process.user_api_port = registration.user_api_port(port)

    async def _prepare_crds(self) -> None:
        wanted = install.REQUIRED_KINDS
        if self._process.role == "manager":
            wanted += install.MANAGER_KINDS
        if self._options.install:
            await _retry("install", self._registration.install)
            timeout = 30.0
            remedy = "if Kueue installed these, upgrade them to a release that has this version"
        else:
            # Long enough for discovery to list CRDs that were applied together with this pod.
            timeout, remedy = 3.0, "apply kfleet's CRDs, or start with --install"
        await _retry(
            "find the CRDs",
            lambda: install.wait_until_served(self._client, wanted, timeout, remedy),
        )

    async def _lead(self) -> None:
        self._registration.lead()
        while True:
            await self._conflicts.until_none()
            async with Tasks() as tasks:
                for name, run in self._process.leader_tasks:
                    tasks.spawn(name, run)
                await self._conflicts.until_one()


async def lead_until_restored(process: Process, lead: Run) -> None:
    """Takes part in the election. Exits after a restore of etcd, which outdates every cache."""
    election = asyncio.create_task(_take_part_in_election(process, lead), name="election")
    restored = asyncio.Event()

    def stop() -> None:
        if not restored.is_set():
            restored.set()
            election.cancel()

    process.cluster.on_restore(stop)
    try:
        await election
    except asyncio.CancelledError:
        if not restored.is_set():
            raise
        if process.record_restore:
            await _retry("record the restore", process.record_restore)
        raise FatalError("the cluster was restored from a backup, so kfleet restarts") from None


def cached_objects(process: Process) -> int:
    return sum(len(informer.store) for informer in process.cluster.informers.values())


async def _take_part_in_election(process: Process, lead: Run) -> None:
    settings = process.configuration.leader_election
    if not settings.leader_elect:
        return await lead_unelected(lead)
    timers = ElectionTimers(settings.lease_duration, settings.renew_deadline, settings.retry_period)
    namespace = settings.resource_namespace or process.namespace
    owners = await lease_owners(process.cluster.client, namespace)
    election = LeaderElection(
        process.cluster.client, namespace, lease_name(process), process.identity, timers, owners
    )
    return await election.run(lead)


def lease_name(process: Process) -> str:
    """Never Kueue's own name, as a Kueue that runs beside us has to lead too."""
    suffix = process.configuration.leader_election.resource_name
    return ".".join(filter(None, (f"kfleet-{process.role}", suffix)))


def unsynced(process: Process) -> str:
    """Says which caches have yet to be filled. It is empty once all are."""
    waiting = [
        f"{kind.plural} ({informer.problem})" if informer.problem else kind.plural
        for kind, informer in process.cluster.informers.items()
        if not (informer.store.synced or informer.optional)
    ]
    return f"caches are not synced: {', '.join(waiting)}" if waiting else ""


def require_managed_by(version: tuple[int, int]) -> None:
    """Refuses a Kubernetes that is too old to honour a Job's `spec.managedBy`."""
    if version < OLDEST_MANAGER_KUBERNETES:
        raise FatalError(
            "the manager needs Kubernetes {}.{} or later, and this cluster runs {}.{}: it would "
            "drop a Job's spec.managedBy and run the Job itself".format(
                *OLDEST_MANAGER_KUBERNETES, *version
            )
        )


async def _retry(goal: str, step: Callable[[], Awaitable[_T]]) -> _T:
    """Retries a start-up step while the API server is down or another replica's write conflicts."""
    try:
        async for attempt in tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception(_is_transient),
            wait=tenacity.wait_random_exponential(multiplier=0.1, max=1.0),
            stop=tenacity.stop_after_delay(_START_TIMEOUT),
            reraise=True,
        ):
            with attempt:
                result = await step()
    except ApiError as error:
        advice = "; create it, or start with --install" if error.is_namespace_missing else ""
        raise FatalError(f"cannot {goal}: {error}{advice}") from error
    return result


def _is_transient(error: BaseException) -> bool:
    return isinstance(error, ApiError) and (
        error.status in (409, 429) or error.status >= 500 or error.reason in _NO_ANSWER
    )
