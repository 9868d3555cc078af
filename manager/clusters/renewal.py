"""Renews the service account tokens in workers' Secrets that are annotated for renewal.

The current token requests its own successor. A renewal has its own connection, made from the same
Secret that it then rewrites by compare-and-swap, so one worker's token can never be written into
another's kubeconfig. The old token stays valid until it expires, and the registry picks up the new
one as it would any other edit.
"""

import time
from functools import partial

import structlog

from dispatcher.api import keys
from dispatcher.api.actions import event
from dispatcher.api.formats.times import format_time, parse_duration
from dispatcher.api.kinds import MULTIKUEUE_CLUSTER, SECRET
from dispatcher.api.objects import Json, annotations_of, key_of, name_of
from dispatcher.api.store import Stored
from dispatcher.api.types import MultiKueueCluster, Secret
from dispatcher.controller.work_queue import WorkQueue
from dispatcher.kube.connect import connect_document
from dispatcher.kube.errors import ApiError, malformed
from dispatcher.kube.tokens import request_token
from dispatcher.multicluster.clusters.credentials import tokens
from dispatcher.multicluster.clusters.credentials.contexts import KubeconfigError
from dispatcher.multicluster.clusters.credentials.kubeconfig import (
    KubeconfigPolicy,
    check_kubeconfig,
)
from dispatcher.server.process import Process
from dispatcher.tasks import Tasks
from manager.clusters import sources

_log = structlog.get_logger()
_SHORTEST_GAP = 1.0
_LONGEST_SLEEP = 600.0
"""The longest wait between checks: timers pause while a machine sleeps, but tokens still expire."""


class Renewals:
    """The leader's task that renews each worker's token when it is due."""

    def __init__(self, process: Process, policy: KubeconfigPolicy) -> None:
        self._process = process
        self._policy = policy
        self._view = process.cluster.view
        self._queue: WorkQueue[str] = WorkQueue(first_delay=1.0, longest_delay=60.0)
        self._written: dict[str, tuple[tokens.Claims, float]] = {}
        """For each worker, the last token that this replica obtained, and when by our clock."""
        process.cluster.watch(MULTIKUEUE_CLUSTER).on_change(self._cluster_changed)
        process.cluster.watch(SECRET, namespace=process.namespace).on_change(self._secret_changed)
        process.when_leading("token renewal", self._run)

    def _cluster_changed(self, old: Stored | None, new: Stored | None) -> None:
        if new and (old is None or old.load().get("spec") != new.load().get("spec")):
            self._queue.add(new.key[1])
        elif old and not new:
            self._written.pop(old.key[1], None)

    def _secret_changed(self, _old: Stored | None, new: Stored | None) -> None:
        if new:
            clusters = self._view.store(MULTIKUEUE_CLUSTER)
            for _, name in clusters.keys_in(sources.by_secret, new.key[1]):
                self._queue.add(name)

    async def _run(self) -> None:
        for stored in self._view.store(MULTIKUEUE_CLUSTER):
            self._queue.add(stored.key[1])
        async with Tasks() as tasks:
            while True:
                # Each renewal is a task of its own, so that a silent worker delays no other.
                name = await self._queue.get()
                tasks.spawn(f"token renewal: {name}", partial(self._reconcile, name))

    async def _reconcile(self, name: str) -> None:
        cluster = self._view.get(MULTIKUEUE_CLUSTER, "", name)
        try:
            if cluster and (secret := self._secret_to_renew(cluster)):
                await self._renew_if_due(name, secret)
            self._queue.forget(name)
        except KubeconfigError:
            # The worker's Active condition says so already.
            self._queue.forget(name)
        except (ApiError, ValueError) as error:
            if cluster and getattr(error, "status", 0) != 409:
                self._report(cluster, str(error))
            self._queue.retry(name)
        except Exception:
            _log.exception("a token's renewal crashed", cluster=name)
            self._queue.retry(name)
        finally:
            self._queue.done(name)

    def _secret_to_renew(self, cluster: MultiKueueCluster) -> Secret | None:
        for location in sources.by_secret(cluster):
            secret = self._view.get(SECRET, self._process.namespace, location)
            if secret and keys.RENEW_TOKEN_EVERY in annotations_of(secret):
                return secret
        return None

    async def _renew_if_due(self, name: str, secret: Secret) -> None:
        kubeconfig = check_kubeconfig(tokens.kubeconfig_in(secret), self._policy)
        claims = tokens.claims_in(kubeconfig)
        if claims is None:
            raise ValueError("its Secret holds no service account token that expires")
        try:
            every = parse_duration(annotations_of(secret)[keys.RENEW_TOKEN_EVERY])
        except ValueError as error:
            raise ValueError(f"{keys.RENEW_TOKEN_EVERY} {error}") from None
        due = claims.renew_at(max(every, _SHORTEST_GAP))
        written, at = self._written.get(name, (None, 0.0))
        if written == claims:
            # The worker's clock may be far behind, which would make the token due again at once.
            due += at - claims.issued
        if due > time.time():
            self._queue.add(name, min(due - time.time(), _LONGEST_SLEEP))
        else:
            await self._renew(name, secret, kubeconfig, claims)

    async def _renew(self, name: str, secret: Secret, kubeconfig: Json, old: tokens.Claims) -> None:
        async with await connect_document(kubeconfig, name=name) as client:
            token = await request_token(client, old.namespace, old.account, tokens.LIFETIME)
        claims = tokens.read_claims(token)
        if claims is None:
            raise malformed("holds no service account token")
        self._written[name] = claims, time.time()
        patch = {
            "metadata": {"resourceVersion": secret["metadata"]["resourceVersion"]},
            "data": tokens.secret_data(tokens.with_token(tokens.kubeconfig_in(secret), token)),
        }
        await self._process.cluster.client.patch(SECRET, *key_of(secret), patch)
        _log.info("renewed a worker's token", cluster=name, expires=format_time(claims.expires))

    def _report(self, cluster: MultiKueueCluster, cause: str) -> None:
        _log.warning("cannot renew a worker's token", cluster=name_of(cluster), cause=cause)
        message = f"Its token cannot be renewed: {cause}"
        self._process.cluster.record(
            event(MULTIKUEUE_CLUSTER, cluster, "TokenNotRenewed", message, warning=True)
        )
