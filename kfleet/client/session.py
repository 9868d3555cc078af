"""A connection to one cluster, made with the user's own credentials."""

import re
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from dispatcher.api.formats.names import DNS_LABEL
from dispatcher.api.kinds import Kind
from dispatcher.api.objects import Json, ReadOnlyJson, name_of
from dispatcher.api.types import HasMetadata
from dispatcher.kube.errors import ApiError
from dispatcher.kube.warnings import handle_warnings
from kfleet.client.errors import Exit, KfleetError, from_api_error, not_found, usage_error
from kfleet.client.hints import remember_cluster

if TYPE_CHECKING:
    from dispatcher.kube.client import Client


_T = TypeVar("_T", bound=HasMetadata)


Progress = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]
"""Is given a transfer's title and its size, and gives a function that counts the bytes done."""


def _no_progress(_title: str, _total: int) -> AbstractContextManager[Callable[[int], None]]:
    return nullcontext(lambda _size: None)


def _ignore(_message: str) -> None:
    pass


@dataclass(frozen=True)
class Session:
    """An open connection to one cluster, and the namespace to work in."""

    client: "Client"
    namespace: str
    """The namespace that the user named, or else the context's."""
    namespace_given: bool = False
    notify: Callable[[str], None] = _ignore
    """Receives each warning and progress message, as one line for the user."""
    progress: Progress = _no_progress

    def scope(self, all_namespaces: bool) -> str:
        """The namespace to list in, which is empty for all of them."""
        return "" if all_namespaces else self.namespace

    async def require(self, kind: Kind[_T], name: str, *, otherwise: str = "") -> _T:
        """Gets the object, or raises an error that suggests the nearest name."""
        namespace = self.namespace if kind.namespaced else ""
        found = await self.client.get(kind, namespace, name)
        if found is None:
            known = map(name_of, await self.list_if_allowed(kind, namespace) or ())
            raise not_found(kind.name, name, known, namespace=namespace, otherwise=otherwise)
        return found

    async def list_if_allowed(
        self, kind: Kind[_T], namespace: str = "", *, labels: str = "", fields: str = ""
    ) -> list[_T] | None:
        """Returns None if the user may not list the kind, or the cluster does not serve it."""
        try:
            return await self.client.list(kind, namespace, labels=labels, fields=fields)
        except ApiError as error:
            if error.status in (403, 404):
                return None
            raise

    async def create(self, kind: Kind[_T], body: ReadOnlyJson, *, dry_run: bool = False) -> _T:
        """Creates the object. The server refuses unknown fields, instead of dropping them."""
        import orjson

        from dispatcher.kube.client import path_of

        answer = await self.client.request(
            "POST",
            path_of(kind, body["metadata"].get("namespace", "")),
            params={"fieldValidation": "Strict", "dryRun": "All" if dry_run else ""},
            body={"apiVersion": kind.api_version, "kind": kind.name, **body},
        )
        created: _T = orjson.loads(answer)
        return created

    async def patch(
        self, kind: Kind[_T], obj: HasMetadata, patch: Json, *, dry_run: bool = False
    ) -> _T:
        """Applies a merge patch to this object, never to a later one with the same name."""
        import orjson

        from dispatcher.kube.client import path_of

        metadata = obj["metadata"]
        answer = await self.client.request(
            "PATCH",
            path_of(kind, metadata.get("namespace", ""), metadata["name"]),
            params={"dryRun": "All" if dry_run else ""},
            body={**patch, "metadata": {**patch.get("metadata", {}), "uid": metadata["uid"]}},
            content_type="application/merge-patch+json",
        )
        patched: _T = orjson.loads(answer)
        return patched

    async def delete(self, kind: Kind, obj: HasMetadata, *, dry_run: bool = False) -> None:
        from dispatcher.kube.client import path_of

        metadata = obj["metadata"]
        options: Json = {
            "propagationPolicy": "Background",
            "preconditions": {"uid": metadata["uid"]},
            "dryRun": ["All"] if dry_run else [],
        }
        path = path_of(kind, metadata.get("namespace", ""), metadata["name"])
        try:
            await self.client.request("DELETE", path, body=options)
        except ApiError as error:
            if not error.is_absent:
                raise


@dataclass(frozen=True)
class Target:
    """Which cluster to connect to, and as whom. Each field is kubectl's flag of that name."""

    namespace: str | None = None
    context: str | None = None
    kubeconfig: Path | None = None
    as_user: str | None = None
    as_groups: Sequence[str] = ()
    as_uid: str | None = None


@asynccontextmanager
async def open_session(
    target: Target, notify: Callable[[str], None] = _ignore, progress: Progress = _no_progress
) -> AsyncIterator[Session]:
    """Connects. An ApiError that leaves the block becomes a KfleetError that names this server."""
    from dispatcher.kube.connect import KubeconfigError, connect, context_names, load_kubeconfig

    kubeconfig, context, namespace = target.kubeconfig, target.context, target.namespace
    if namespace and not re.fullmatch(DNS_LABEL, namespace):
        raise usage_error(
            f'"{namespace}" cannot be a namespace',
            "A namespace's name has only lower-case letters, digits and hyphens.",
        )
    groups = [("--as-group", group) for group in target.as_groups]
    as_flags = (("--as", target.as_user), *groups, ("--as-uid", target.as_uid))
    remember_cluster(kubeconfig, context, *as_flags)
    identity = {"as": target.as_user, "as-groups": list(target.as_groups), "as-uid": target.as_uid}
    impersonate = {key: value for key, value in identity.items() if value}
    try:
        if context and context not in (known := context_names(load_kubeconfig(kubeconfig))):
            raise not_found("context", context, known, otherwise="Check --kubeconfig.")
        client = await connect(kubeconfig, context, impersonate)
    except KubeconfigError as error:
        next_step = "" if "--kubeconfig" in str(error) else "Check --kubeconfig or KUBECONFIG."
        raise KfleetError(str(error), next_step, Exit.UNREACHABLE) from None
    client.waits_when_throttled = True
    async with client:
        try:
            # The cache reports a warning once, however many requests bring it.
            with handle_warnings(lru_cache(maxsize=1024)(lambda text: notify(f"Warning: {text}"))):
                yield Session(
                    client, namespace or client.namespace, bool(namespace), notify, progress
                )
        except ApiError as error:
            raise from_api_error(error, client.server) from None
