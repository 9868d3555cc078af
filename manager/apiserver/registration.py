"""Keeps the APIService registered for just as long as it can answer.

One that does not answer makes namespaces hang while they are deleted. So the leader withdraws it
when it stops with no successor and when the API server cannot reach it, and it is owned by the
webhook configuration, with which it goes when kfleet is uninstalled.
"""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress

import structlog

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.times import format_micro_time
from dispatcher.api.kinds import API_SERVICE, CONFIG_MAP, MUTATING_WEBHOOKS, SERVICE
from dispatcher.api.objects import Json, annotations_of, name_of, uid_of
from dispatcher.api.reports.runs import GROUP, VERSION
from dispatcher.api.types import Object
from dispatcher.kube.client import ApiError
from dispatcher.server.options import USER_API_PORT
from dispatcher.server.process import Process
from dispatcher.tasks import forever
from dispatcher.webhooks.endpoint import OUTSIDE_SERVICE, WEBHOOK_NAME
from manager.apiserver.front_proxy import AUTHENTICATION, Authenticator, FrontProxy

NAME = f"{VERSION}.{GROUP}"
UNAVAILABLE_ROUNDS = 6
"""The APIService is deleted after this many failed checks, and retried after ten times as many."""

_SUCCESSION_SECONDS = 4.0
_WITHDRAWAL_SECONDS = 2.0
_log = structlog.get_logger()


class _Warnings:
    def __init__(self) -> None:
        self._given: set[str] = set()

    def once(self, event: str, cause: str) -> None:
        if event not in self._given:
            self._given.add(event)
            _log.warning(event, cause=cause)


class FrontProxySettings:
    """Keeps reading the API server's front-proxy settings, on every replica."""

    def __init__(self, process: Process, authenticator: Authenticator) -> None:
        self.proxy: FrontProxy | None = None
        self.were_read = asyncio.Event()
        self._process = process
        self._client = process.cluster.client
        self._authenticator = authenticator
        self._interval = process.configuration.kfleet.webhook_check_interval
        self._warnings = _Warnings()

    async def follow(self) -> None:
        """Keeps the front proxy's settings current. Standbys get requests, so they do it too."""
        while True:
            try:
                self.proxy = FrontProxy.read(await self._client.get(CONFIG_MAP, *AUTHENTICATION))
            except ApiError as error:
                self._warnings.once(
                    "cannot read the API server's front-proxy settings", error.message
                )
            else:
                self._authenticator.trust(self.proxy, self._process.user_api_port.tls)
                self.were_read.set()
                if self.proxy is None:
                    self._warnings.once(
                        "the API server has no front-proxy CA, so users get no logs through it",
                        "give it --requestheader-client-ca-file, or set kfleet.userAPI to false",
                    )
            await asyncio.sleep(self._interval)


class Registration:
    """Keeps one APIService registered on the leader."""

    def __init__(
        self, process: Process, settings: FrontProxySettings, name: str = NAME, *, enabled: bool
    ) -> None:
        self._process = process
        self._client = process.cluster.client
        self._settings = settings
        self._name = name
        self._version, _, self._group = name.partition(".")
        self._enabled = enabled
        self._interval = process.configuration.kfleet.webhook_check_interval
        self._registered: Json | None = None
        self._stamp = ""
        self._leads = False
        self._warnings = _Warnings()

    async def run(self) -> None:
        if not self._enabled:
            with suppress(ApiError):
                present = await self._client.get(API_SERVICE, "", self._name)
                if present and self._is_ours(present):
                    await self._withdraw()
            return
        await self._settings.were_read.wait()
        self._leads = True
        await self._keep_registered()

    async def stand_by(self) -> None:
        """Runs on every replica. It is cancelled after the Lease has been released."""
        try:
            while not self._leads:
                with suppress(ApiError):
                    await self._announce_standby()
                await asyncio.sleep(self._interval)
            await forever()
        finally:
            with suppress(ApiError, TimeoutError):
                async with asyncio.timeout(_SUCCESSION_SECONDS + _WITHDRAWAL_SECONDS):
                    await self._leave()

    async def _announce_standby(self) -> None:
        """Tells the present leader that a successor is worth waiting for."""
        annotations = await self._annotations()
        stamp = annotations.get(keys.REGISTERED)
        if stamp and annotations.get(keys.STANDBY_FOR) != stamp and not self._leads:
            patch = {"metadata": {"annotations": {keys.STANDBY_FOR: stamp}}}
            await self._client.patch(API_SERVICE, "", self._name, patch)

    async def _annotations(self) -> Mapping[str, str]:
        present = await self._client.get(API_SERVICE, "", self._name)
        return annotations_of(present) if present else {}

    async def _leave(self) -> None:
        """Deletes the APIService that this replica registered, unless a new leader takes over."""
        deadline = time.monotonic() + _SUCCESSION_SECONDS
        while self._stamp and (present := await self._client.get(API_SERVICE, "", self._name)):
            annotations = annotations_of(present)
            if annotations.get(keys.REGISTERED) != self._stamp:
                return
            if annotations.get(keys.STANDBY_FOR) != self._stamp or time.monotonic() > deadline:
                await self._client.delete(API_SERVICE, "", self._name, uid=uid_of(present))
                return
            await asyncio.sleep(0.1)

    async def _keep_registered(self) -> None:
        unavailable = 0
        while True:
            pause = self._interval
            try:
                problem = await self._round()
                unavailable = unavailable + 1 if problem else 0
                if unavailable > UNAVAILABLE_ROUNDS:
                    _log.warning(
                        "withdrew the user API, which does not answer",
                        api=self._name,
                        cause=problem,
                        remedy="let the API server reach this port, or set --user-api-port",
                        port=self._process.user_api_port.number,
                    )
                    await self._withdraw()
                    unavailable, pause = 0, 10 * UNAVAILABLE_ROUNDS * self._interval
            except ApiError as error:
                self._warnings.once("cannot register the user API", error.message)
            await asyncio.sleep(pause)

    async def _round(self) -> str:
        """Registers the APIService if need be. Returns why it is unavailable, if it is."""
        present = await self._client.get(API_SERVICE, "", self._name)
        if present and not self._is_ours(present):
            self._warnings.once(
                f"another program has registered the APIService {self._name}",
                "delete it if that program is gone, and kfleet serves this API",
            )
            return ""
        if self._settings.proxy is None:
            if present is not None:
                await self._withdraw()
            return ""
        owner = await self._client.get(MUTATING_WEBHOOKS, "", WEBHOOK_NAME)
        bundle = self._process.user_api_port.ca_bundle()
        if owner is None or not bundle:
            return ""
        wanted = self._build(owner, bundle)
        if present is None or wanted != self._registered or not _agrees(present, wanted):
            await self._register(wanted)
            return ""
        available = find_condition(present, "Available") or {}
        return "" if available.get("status") == "True" else available.get("message", "no status")

    async def _register(self, wanted: Json) -> None:
        """Applies the APIService. A new timestamp makes the API server check it again at once."""
        endpoint = self._process.user_api_port.endpoint
        if endpoint.address:
            # An EndpointSlice may not hold a loopback address.
            metadata = {**wanted["metadata"], "name": OUTSIDE_SERVICE}
            spec = {"type": "ExternalName", "externalName": endpoint.address.host}
            await self._client.apply(
                SERVICE, {"metadata": {**metadata, "namespace": endpoint.namespace}, "spec": spec}
            )
        self._stamp = format_micro_time(time.time())
        metadata = wanted["metadata"] | {"annotations": {keys.REGISTERED: self._stamp}}
        await self._client.apply(API_SERVICE, {**wanted, "metadata": metadata})
        self._registered = wanted

    def _is_ours(self, present: Object) -> bool:
        """A name in Kueue's group may be Kueue's own."""
        return self._name == NAME or keys.REGISTERED in annotations_of(present)

    async def _withdraw(self) -> None:
        await self._client.delete(API_SERVICE, "", self._name)
        self._registered = None

    def _build(self, owner: Object, bundle: str) -> Json:
        served = self._process.user_api_port
        endpoint = served.endpoint
        name = OUTSIDE_SERVICE if endpoint.address else WEBHOOK_NAME
        port = served.number if endpoint.address else USER_API_PORT
        reference = {
            "apiVersion": MUTATING_WEBHOOKS.api_version,
            "kind": MUTATING_WEBHOOKS.name,
            "name": name_of(owner),
            "uid": uid_of(owner),
        }
        return {
            "metadata": {"name": self._name, "ownerReferences": [reference]},
            "spec": {
                "group": self._group,
                "version": self._version,
                "groupPriorityMinimum": 100,
                "versionPriority": 100,
                "service": {"namespace": endpoint.namespace, "name": name, "port": port},
                "caBundle": bundle,
            },
        }


def _agrees(present: Json, wanted: Json) -> bool:
    return all(present["spec"].get(field) == value for field, value in wanted["spec"].items())
