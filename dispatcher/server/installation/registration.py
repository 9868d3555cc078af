"""Keeps the webhooks callable: their certificate authority, certificate and `caBundle` fields.

Every replica makes the same periodic check, and each write is a compare-and-swap towards what the
Secret says, so they agree. A new authority is first registered beside the old one. A replica serves
under it only at the next check, so no call fails during a renewal.
"""

import asyncio
import ssl
import tempfile
import time
from urllib.parse import urlsplit

import structlog
from cryptography import x509

from dispatcher.api import kinds
from dispatcher.api.objects import Json, name_of, uid_of
from dispatcher.api.types import Secret
from dispatcher.kube.errors import ApiError
from dispatcher.server.installation.certificates import (
    Authority,
    Issued,
    read_authority,
    read_issued,
    renew,
    sign_for_server,
)
from dispatcher.server.installation.install import OWNED_CRDS, install_crds, write_whole
from dispatcher.server.process import Process, UserApiPort
from dispatcher.webhooks.configurations import (
    CONFIGURATION_KINDS,
    PROBE_ANSWER,
    build_configuration,
    probe_for,
)
from dispatcher.webhooks.endpoint import WEBHOOK_NAME, Endpoint
from dispatcher.webhooks.server import CONVERSION_PATH

log = structlog.get_logger()

_UNREADY_ROUND_SECONDS = (0.05, 0.1, 0.2, 0.2, 0.4, 0.5, 0.5, 1.0)
_CRD_CHECK_SECONDS = 300.0


class Registration:
    """One replica's serving certificate, and its check of the webhooks' registration."""

    def __init__(self, process: Process, endpoint: Endpoint, *, installs: bool) -> None:
        self._process = process
        self._client = process.cluster.client
        self._endpoint = endpoint
        self._installs = installs
        self._in_use: x509.Certificate | None = None
        self._issued: Issued | None = None
        self._registered_bundle = ""
        self._crds_due = 0.0
        self._reached = False
        self._leading = False
        self._check_now = asyncio.Event()
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.user_api_tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        """Serves the same certificate as `tls`, but can verify clients without affecting it."""
        self.problem = "the webhooks are not registered yet"
        """Why the API server cannot call the webhooks. It is empty while it can."""

    async def load_authority(self) -> Authority | Issued:
        """Reads the Secret, renews it if that is due, and makes sure that `tls` is trusted."""
        namespace, name = self._endpoint.namespace, WEBHOOK_NAME
        secret = await self._client.get(kinds.SECRET, namespace, name)
        data = (secret or {}).get("data") or {}
        if issued := read_issued(data):
            if issued != self._issued:
                self._serve_issued(issued)
            return issued
        stored = read_authority(data)
        authority = renew(stored, self._in_use, time.time())
        if authority is not stored:
            await self._store(secret, authority)
        if self._in_use != authority.certificate and (
            self._in_use not in authority.trusted or self._registered_bundle == authority.bundle
        ):
            self._serve_under(authority)
        return authority

    async def install(self) -> None:
        from dispatcher.api.definitions import build_crds, build_own_crds, build_template_crds

        authority = await self.load_authority()
        process, endpoint = self._process, self._endpoint
        conversion = endpoint.client_config(CONVERSION_PATH, authority.bundle)
        crds = build_crds(
            conversion=conversion if process.convert else None,
            serve_v1beta1_workloads=process.configuration.kfleet.serve_v1beta1_workloads,
        )
        await install_crds(self._client, [*crds, *build_template_crds(), *build_own_crds()])
        for kind in CONFIGURATION_KINDS:
            present = await self._client.get(kind, "", WEBHOOK_NAME)
            wanted = build_configuration(
                kind, process.webhooks.values(), process.configuration, endpoint, authority.bundle
            )
            if wanted is not None:
                await write_whole(self._client, kind, present, wanted, "webhooks")
            elif present is not None:
                await self._client.delete(kind, "", WEBHOOK_NAME, uid=uid_of(present))
        self._registered_bundle = authority.bundle
        self._crds_due = time.monotonic() + _CRD_CHECK_SECONDS

    def user_api_port(self, number: int) -> UserApiPort:
        tls = self.user_api_tls
        return UserApiPort(self._endpoint, number, tls, lambda: self._registered_bundle)

    def lead(self) -> None:
        """Notes that this replica now leads, so that webhook URLs are pointed at it."""
        self._leading = True
        self._check_now.set()

    async def run(self) -> None:
        interval = self._process.configuration.kfleet.webhook_check_interval
        failures = 0
        while True:
            self._check_now.clear()
            try:
                self._report(await self._round(), failures)
            except ApiError as error:
                # An API server that cannot be asked says nothing new about the webhooks.
                if error.status != 409:
                    log.warning("cannot check the webhooks' registration", error=str(error))
                if self.problem:
                    self.problem = f"cannot check the webhooks' registration: {error}"
            failures = failures + 1 if self.problem else 0
            pauses = _UNREADY_ROUND_SECONDS
            pause = pauses[min(failures, len(pauses)) - 1] if failures else interval
            try:
                await asyncio.wait_for(self._check_now.wait(), pause)
            except TimeoutError:
                continue

    def _report(self, problem: str, failures: int) -> None:
        # The API server takes a moment to load a new configuration; that is worth no warning.
        if problem and failures % 60 == len(_UNREADY_ROUND_SECONDS):
            log.warning("not ready", reason=problem)
        self.problem = problem

    async def _round(self) -> str:
        authority = await self.load_authority()
        bundle = authority.bundle
        if bundle != self._registered_bundle:
            self._crds_due = 0.0
        registered, missing = [], []
        for kind in self._kinds_in_use():
            if present := await self._client.get(kind, "", WEBHOOK_NAME):
                registered.append(await self._refresh_configuration(kind, present, bundle))
            else:
                missing.append(kind.name)
        if time.monotonic() >= self._crds_due:
            await self._refresh_crds(bundle)
        self._registered_bundle = bundle
        if missing:
            return (
                f"there is no {' or '.join(missing)} named {WEBHOOK_NAME}: "
                "apply kfleet's manifests, or start with --install"
            )
        return "" if self._reached else await self._probe(registered)

    def _kinds_in_use(self) -> list[kinds.Kind]:
        mutating = {webhook.mutating for webhook in self._process.webhooks.values()}
        return [
            kind for kind in CONFIGURATION_KINDS if (kind is kinds.MUTATING_WEBHOOKS) in mutating
        ]

    def _refreshed(self, client_config: Json, bundle: str) -> Json:
        """Updates the `caBundle`. Outside a cluster, the leader also writes its own address."""
        if self._installs and self._leading and self._endpoint.address and "url" in client_config:
            return self._endpoint.client_config(urlsplit(client_config["url"]).path, bundle)
        return {**client_config, "caBundle": bundle}

    async def _refresh_configuration(self, kind: kinds.Kind, present: Json, bundle: str) -> Json:
        entries = [
            {**entry, "clientConfig": self._refreshed(entry["clientConfig"], bundle)}
            for entry in present.get("webhooks") or ()
        ]
        if entries == (present.get("webhooks") or []):
            return present
        # CRDs are large, so they are read mainly when there is a sign that they changed too.
        self._crds_due = 0.0
        return await write_whole(self._client, kind, present, {"webhooks": entries}, "webhooks")

    async def _refresh_crds(self, bundle: str) -> None:
        if self._process.convert is not None:
            for crd in await self._client.list(kinds.CRD, labels=OWNED_CRDS):
                webhook = (crd["spec"].get("conversion") or {}).get("webhook")
                if webhook is None:
                    continue
                wanted = self._refreshed(webhook["clientConfig"], bundle)
                if wanted != webhook["clientConfig"]:
                    patch = {
                        "metadata": {"resourceVersion": crd["metadata"]["resourceVersion"]},
                        "spec": {"conversion": {"webhook": {"clientConfig": wanted}}},
                    }
                    await self._client.patch(kinds.CRD, "", name_of(crd), patch)
        self._crds_due = time.monotonic() + _CRD_CHECK_SECONDS

    async def _probe(self, registered: list[Json]) -> str:
        """Checks that the API server reaches us. A Service would not route to an unready pod."""
        if address := self._endpoint.address:
            for configuration in registered:
                if problem := await self._dry_run(probe_for(configuration)):
                    return f"the API server has not reached https://{address}: {problem}"
        self._reached = True
        return ""

    async def _dry_run(self, probe: Json | None) -> str:
        if probe is None:
            return "the webhooks are registered for a Service; start once with --install"
        try:
            await self._client.create(kinds.RESOURCE_FLAVOR, probe, dry_run=True)
        except ApiError as error:
            return "" if PROBE_ANSWER in error.message else error.message
        return "it has not loaded the webhook configuration yet"

    async def _store(self, secret: Secret | None, authority: Authority) -> None:
        namespace, name = self._endpoint.namespace, WEBHOOK_NAME
        data = authority.to_secret_data()
        if secret is None:
            metadata = {"namespace": namespace, "name": name}
            body = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data}
            await self._client.create(kinds.SECRET, body)
        else:
            metadata = {"resourceVersion": secret["metadata"]["resourceVersion"]}
            patch = {"metadata": metadata, "data": data}
            await self._client.patch(kinds.SECRET, namespace, name, patch)
        expires = authority.certificate.not_valid_after_utc.isoformat()
        log.info("stored the webhooks' certificate authority", secret=name, expires=expires)

    def _serve_under(self, authority: Authority) -> None:
        load_pem(sign_for_server(authority, *self._endpoint.names), self.tls, self.user_api_tls)
        self._in_use, self._issued = authority.certificate, None

    def _serve_issued(self, issued: Issued) -> None:
        try:
            # On a scratch context first: a failure would leave the one in use half replaced.
            load_pem(issued.pem, ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
        except ssl.SSLError:
            problem = f"tls.crt and tls.key of the Secret {WEBHOOK_NAME} are not a key pair"
            raise ApiError(422, "Invalid", problem) from None
        load_pem(issued.pem, self.tls, self.user_api_tls)
        self._in_use, self._issued = None, issued


def load_pem(pem: bytes, *contexts: ssl.SSLContext) -> None:
    # OpenSSL reads keys only from files. Connections that are open stay as they are.
    with tempfile.NamedTemporaryFile(prefix="kfleet-") as file:
        file.write(pem)
        file.flush()
        for tls in contexts:
            tls.load_cert_chain(file.name, password="")
