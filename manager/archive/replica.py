"""The life of one replica of the archive.

The leader makes a certificate and a token for itself, and publishes them with its address in a
Secret that the manager watches. So there is no Service to reach a standby through, and no
certificate to renew.
"""

import asyncio
import secrets
import ssl
import time
from base64 import b64encode
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

import structlog

from dispatcher import __version__
from dispatcher.api.kinds import SECRET
from dispatcher.api.reports.archive import ARCHIVE_SECRET
from dispatcher.api.store import Stored
from dispatcher.api.types import Secret
from dispatcher.kube.errors import ApiError
from dispatcher.server.errors import FatalError
from dispatcher.server.http import probe_app, serving
from dispatcher.server.installation.certificates import (
    DAY,
    make_authority,
    read_authority,
    read_issued,
    sign_for_server,
)
from dispatcher.server.installation.registration import load_pem
from dispatcher.server.memory import short_pauses
from dispatcher.server.metrics.endpoint import guarded_metrics_app
from dispatcher.server.metrics.scrape import withhold
from dispatcher.server.options import parse_listen
from dispatcher.server.process import Process
from dispatcher.server.replica import cached_objects, lead_until_restored, lease_owners, unsynced
from dispatcher.tasks import Tasks
from dispatcher.webhooks.endpoint import WEBHOOK_NAME, Address, Endpoint
from manager.archive.main import setup
from manager.archive.routes import build_app

_log = structlog.get_logger()
_LIFETIME = 3650 * DAY
_METRICS_KEY = "metrics.bindAddress"
_CHECK_SECONDS = 2.0
_MANAGERS_METRICS = (
    "kfleet_leader",
    "kfleet_standing_down",
    "kfleet_worker_healthy",
    "kfleet_worker_state_since_seconds",
)
"""Alerts take these to be the manager's. The archive's would hide that no manager leads."""


@dataclass(frozen=True)
class ArchiveOptions:
    folder: Path
    listen: Address
    """Where probes are served."""
    address: Address
    """Where the manager is served. Port 0 means any that is free."""


class ArchiveReplica:
    def __init__(self, options: ArchiveOptions, process: Process) -> None:
        self._options = options
        self._process = process
        try:
            options.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise FatalError(f"cannot make the folder {options.folder}: {error.strerror}") from None
        self._archive = setup(process, options.folder)
        self._problem = "" if process.configuration.leader_election.leader_elect else "starting"
        authority = make_authority(time.time(), _LIFETIME)
        self._authority = authority.bundle
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        load_pem(sign_for_server(authority, ARCHIVE_SECRET), self._tls)

    async def run(self) -> None:
        """Runs until it is cancelled, or raises LeadershipLostError."""
        process, cluster = self._process, self._process.cluster
        stated = process.configuration.metrics.bind_address
        withhold(*_MANAGERS_METRICS)
        async with AsyncExitStack() as stack:
            probes = probe_app(lambda: unsynced(process) or self._problem, with_metrics=not stated)
            await stack.enter_async_context(serving(probes, self._options.listen, "--listen"))
            if stated:
                tls = self._follow_webhook_certificate()
                app, address = (
                    guarded_metrics_app(cluster.client),
                    parse_listen(stated, _METRICS_KEY),
                )
                await stack.enter_async_context(serving(app, address, _METRICS_KEY, tls))
            stack.enter_context(short_pauses(lambda: cached_objects(process)))
            tasks = await stack.enter_async_context(Tasks())
            tasks.spawn("informers", cluster.run)
            await cluster.synced()
            for name, run in process.replica_tasks:
                tasks.spawn(name, run)
            await lead_until_restored(process, self._lead)

    def _follow_webhook_certificate(self) -> ssl.SSLContext:
        """The metrics are served under the manager's certificate, so one monitor scrapes both."""
        process, tls = self._process, ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)

        def changed(_old: Stored[Secret] | None, new: Stored[Secret] | None) -> None:
            if new and new.key[1] == WEBHOOK_NAME:
                data = new.load().get("data") or {}
                if issued := read_issued(data):
                    load_pem(issued.pem, tls)
                elif authority := read_authority(data):
                    load_pem(sign_for_server(authority, Endpoint(process.namespace).host), tls)

        process.cluster.watch(SECRET, namespace=process.namespace).on_change(changed)
        return tls

    async def _lead(self) -> None:
        archive, token = self._archive, secrets.token_urlsafe(32)
        await self._open_store()
        async with AsyncExitStack() as stack:
            for context in archive.contexts:
                await stack.enter_async_context(context())
            app, address = build_app(archive.routes, token), self._options.address
            port = await stack.enter_async_context(serving(app, address, "--address", self._tls))
            _log.info("serving the manager", port=port)
            tasks = await stack.enter_async_context(Tasks())
            for name, run in self._process.leader_tasks:
                tasks.spawn(name, run)
            await self._keep_published(Address(address.host, port), token)

    async def _open_store(self) -> None:
        while True:
            try:
                return await self._archive.store.open()
            except ApiError as error:
                self._problem = error.message
            await asyncio.sleep(_CHECK_SECONDS)

    async def _keep_published(self, address: Address, token: str) -> None:
        client, namespace = self._process.cluster.client, self._process.namespace
        texts = {"address": str(address), "token": token, "version": __version__}
        data = {key: b64encode(text.encode()).decode() for key, text in texts.items()}
        data["ca.crt"] = self._authority
        # The Secret goes with the archive's account, which tells the manager that there is none.
        owners = await lease_owners(client, namespace)
        metadata = {"namespace": namespace, "name": ARCHIVE_SECRET, "ownerReferences": owners}
        while True:
            present = self._process.cluster.view.get(SECRET, namespace, ARCHIVE_SECRET)
            try:
                if present is None or not data.items() <= (present.get("data") or {}).items():
                    await client.apply(SECRET, {"metadata": metadata, "data": data})
                self._problem = ""
            except ApiError as error:
                self._problem = f"cannot publish the archive's address: {error}"
                _log.warning("cannot publish the archive's address", cause=error.message)
            await asyncio.sleep(_CHECK_SECONDS)
