"""What a `setup(process)` function is given: the cluster, the settings, and places to register."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from ssl import SSLContext
from typing import TypeAlias

from aiohttp.web import RouteDef

from dispatcher.api.config import Configuration
from dispatcher.controller.cluster import Cluster
from dispatcher.controller.declaration import AnyController
from dispatcher.controller.executor import Clock
from dispatcher.controller.runtime import Runtime, WorkerConnections
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.registry import JOB_KINDS, declare_kinds
from dispatcher.multicluster.core.view import DispatchView
from dispatcher.scheduler.objects.admitter import Admitter
from dispatcher.server.options import Role
from dispatcher.webhooks import merging
from dispatcher.webhooks.endpoint import Endpoint
from dispatcher.webhooks.server import Convert
from dispatcher.webhooks.webhook import Webhook

Run: TypeAlias = Callable[[], Awaitable[None]]


@dataclass(frozen=True)
class UserApiPort:
    """The port of the aggregated API. It alone asks its clients for a certificate."""

    endpoint: Endpoint
    number: int
    tls: SSLContext
    ca_bundle: Callable[[], str]
    """What the API server is to trust; empty until the webhooks are registered with it."""


@dataclass
class Process:
    """One manager or agent. `setup` registers its parts here, and `Replica` then runs them.

    `setup` must send no request, because it runs before the CRDs are installed.
    """

    cluster: Cluster
    configuration: Configuration
    role: Role
    identity: str
    admission: bool = True
    """False when a stock Kueue makes Workloads, admits them and starts Jobs."""
    known_job_kinds: Mapping[str, JobKind] = field(default_factory=lambda: JOB_KINDS)
    """Every kind of job that this program supports, by its framework's name."""
    clock: Clock = field(default_factory=Clock)

    controllers: Sequence[AnyController] = ()
    leader_tasks: list[tuple[str, Run]] = field(default_factory=list)
    replica_tasks: list[tuple[str, Run]] = field(default_factory=list)
    webhooks: dict[str, Webhook] = field(default_factory=dict)
    convert: Convert | None = None
    user_api_routes: list[RouteDef] = field(default_factory=list)
    user_api_port: UserApiPort = field(init=False)
    """Set before any task starts, if there are routes to serve."""
    admitter: Admitter | None = None
    """The state of admission, once this replica admits. The aggregated API only reads it."""
    dispatch_view: Callable[[], DispatchView] | None = None
    """On every replica of a manager: gives the caches of the manager and of its workers."""
    record_restore: Run | None = None
    """Runs before the process exits because its cluster was restored from a backup."""

    def __post_init__(self) -> None:
        declare_kinds(definition.to_json() for definition in self.configuration.kfleet.job_kinds)

    @property
    def namespace(self) -> str:
        return self.configuration.namespace

    @cached_property
    def job_kinds(self) -> tuple[JobKind, ...]:
        """The kinds of job that the configuration enables."""
        known, enabled = self.known_job_kinds, self.configuration.frameworks
        return tuple(known[framework] for framework in enabled if framework in known)

    @cached_property
    def disabled_job_kinds(self) -> tuple[JobKind, ...]:
        """The supported kinds of job that the configuration does not enable."""
        return tuple(kind for kind in self.known_job_kinds.values() if kind not in self.job_kinds)

    def run_controllers(
        self, controllers: Sequence[AnyController], workers: WorkerConnections | None = None
    ) -> None:
        """Sets up the controllers' informers now, and runs them once this replica leads."""
        self.controllers = controllers
        self.when_leading(
            "controllers", Runtime(controllers, self.cluster, self.clock, workers).run
        )

    def when_leading(self, name: str, run: Run) -> None:
        """Runs a supervised task once the caches are synced and this replica leads."""
        self.leader_tasks.append((name, run))

    def always(self, name: str, run: Run) -> None:
        """Runs a supervised task on every replica, once the caches are synced."""
        self.replica_tasks.append((name, run))

    def add_webhook(self, webhook: Webhook) -> None:
        webhook = merging.with_shared_name(webhook)
        present = self.webhooks.get(webhook.path)
        self.webhooks[webhook.path] = merging.merge(present, webhook) if present else webhook
        for kind in webhook.watches:
            self.cluster.watch(kind)

    def add_conversion(self, convert: Convert) -> None:
        self.convert = convert
