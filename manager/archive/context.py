"""What a feature's `setup` is given."""

from collections.abc import Awaitable, Callable, Iterable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path

from dispatcher.api.types import AnyJob
from dispatcher.controller.declaration import AnyController
from dispatcher.server.process import Process
from manager.archive.routes import Handler, Route
from manager.archive.store import Store
from manager.clusters.registry import Workers


@dataclass
class Archive:
    """One archive process. Features register their parts here, and send no request in `setup`."""

    process: Process
    """Its cluster is the manager's. Namespaces, Workloads and every enabled job kind are cached."""
    workers: Workers
    """The same workers, with the same rights, as the manager has. Nothing is watched on them."""
    store: Store
    folder: Path
    """A folder of the archive's own. The store is in it, unless that is an object store."""

    controllers: list[AnyController] = field(default_factory=list)
    needs: list[Callable[[AnyJob], Awaitable[Iterable[str]]]] = field(default_factory=list)
    """Each gives the UIDs of the other jobs whose files an unfinished job needs."""
    routes: list[Route] = field(default_factory=list)
    contexts: list[Callable[[], AbstractAsyncContextManager[object]]] = field(default_factory=list)

    def route(
        self, method: str, path: str, handler: Handler, *, params: tuple[str, ...] = ()
    ) -> None:
        """Serves a path below the API's root, such as `/namespaces/{namespace}/uploads`.

        Users reach it if its resource is in `dispatcher.api.reports.archive.RESOURCES`, and
        otherwise only the manager does. A request with a parameter not in `params` is refused.
        """
        self.routes.append(Route(method, path, handler, params))

    def on_lead(self, context: Callable[[], AbstractAsyncContextManager[object]]) -> None:
        """Enters the context when this replica comes to lead, before any route or task runs."""
        self.contexts.append(context)
