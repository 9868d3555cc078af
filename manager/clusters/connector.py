"""The interface between the registry of workers and a way of connecting to them."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol

from dispatcher.api.types import MultiKueueCluster
from dispatcher.kube.client import Client


@dataclass(frozen=True, slots=True)
class Unusable:
    """Why a worker cannot be connected to. It is shown in the worker's `Active` condition."""

    reason: str
    message: str


@dataclass(frozen=True, slots=True)
class Route:
    """One way to reach a worker's API server."""

    fingerprint: bytes
    """The registry replaces the worker's connection whenever this changes, and only then."""
    connect: Callable[[], Awaitable[Client | Unusable]]
    """Makes a client that has the worker's name. It must not wait for the worker."""


class Connector(Protocol):
    """Finds the route to each worker. The registry does the probing and the reconnecting."""

    async def resolve(self, cluster: MultiKueueCluster) -> Route | Unusable:
        """Returns the route to a MultiKueueCluster. It is called often, so it must be cheap."""

    def needs_polling(self, cluster: MultiKueueCluster) -> bool:
        """Whether the route can change with no call to the `on_change` handler."""

    def on_change(self, handler: Callable[[str], None]) -> None:
        """Calls `handler` with a worker's name whenever its route may have changed."""

    def forget(self, name: str) -> None:
        """Drops whatever is kept for a worker whose MultiKueueCluster has been deleted."""
