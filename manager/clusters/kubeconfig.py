"""Connects to workers by the kubeconfig that each MultiKueueCluster names."""

from collections.abc import Callable
from functools import partial
from hashlib import sha256
from pathlib import Path

import orjson

from dispatcher.api.kinds import MULTIKUEUE_CLUSTER, SECRET
from dispatcher.api.objects import Json, name_of
from dispatcher.api.store import Stored
from dispatcher.api.types import MultiKueueCluster
from dispatcher.kube.client import Client
from dispatcher.kube.connect import connect_document
from dispatcher.multicluster.clusters.credentials.contexts import KubeconfigError
from dispatcher.multicluster.clusters.credentials.exec_rules import ExecRule, parse_exec_rule
from dispatcher.multicluster.clusters.credentials.kubeconfig import (
    KubeconfigPolicy,
    check_kubeconfig,
)
from dispatcher.server.process import Process
from manager.clusters import sources
from manager.clusters.connector import Route, Unusable
from manager.clusters.renewal import Renewals


class KubeconfigConnector:
    """A `Connector` that reads kubeconfigs from Secrets or files, and renews their tokens."""

    def __init__(self, process: Process) -> None:
        settings = process.configuration.kfleet.workers
        self._view = process.cluster.view
        self._namespace = process.namespace
        self._folder = Path(settings.kubeconfig_folder)
        self._policy = KubeconfigPolicy(
            [_exec_rule(line) for line in settings.allowed_exec_commands], settings.allowed_proxies
        )
        self._checked: dict[str, tuple[bytes, Route | Unusable]] = {}
        """For each worker, the hash of the kubeconfig last read, and the result of its check."""
        self._secrets = process.cluster.watch(SECRET, namespace=process.namespace)
        if process.role == "manager":
            Renewals(process, self._policy)

    async def resolve(self, cluster: MultiKueueCluster) -> Route | Unusable:
        try:
            data = await sources.read_kubeconfig(cluster, self._view, self._namespace, self._folder)
        except KubeconfigError as error:
            return Unusable(error.reason, str(error))
        name, digest = name_of(cluster), sha256(data).digest()
        if name not in self._checked or self._checked[name][0] != digest:
            self._checked[name] = digest, self._check(name, data)
        return self._checked[name][1]

    def needs_polling(self, cluster: MultiKueueCluster) -> bool:
        return sources.is_in_file(cluster)

    def on_change(self, handler: Callable[[str], None]) -> None:
        def secret_changed(old: Stored | None, new: Stored | None) -> None:
            clusters = self._view.store(MULTIKUEUE_CLUSTER)
            for secret in filter(None, (old, new)):
                for _, name in clusters.keys_in(sources.by_secret, secret.key[1]):
                    handler(name)

        self._secrets.on_change(secret_changed)

    def forget(self, name: str) -> None:
        self._checked.pop(name, None)

    def _check(self, name: str, data: bytes) -> Route | Unusable:
        try:
            config = check_kubeconfig(data, self._policy)
        except KubeconfigError as error:
            return Unusable(error.reason, str(error))
        # The parsed form is hashed, so an edit of comments or unused contexts does not reconnect.
        fingerprint = sha256(orjson.dumps(config, option=orjson.OPT_SORT_KEYS)).digest()
        return Route(fingerprint, partial(_connect, name, config))


async def _connect(name: str, config: Json) -> Client | Unusable:
    try:
        return await connect_document(config, name=name)
    except KubeconfigError as error:
        return Unusable(error.reason, str(error))


def _exec_rule(line: str) -> ExecRule:
    try:
        return parse_exec_rule(line)
    except ValueError as error:
        raise ValueError(f"kfleet.workers.allowedExecCommands has a bad line: {error}") from None
