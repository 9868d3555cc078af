"""Finds the candidates for shell completion. Names come from the cluster, if it answers soon."""

import asyncio
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from dispatcher.api import keys, kinds
from dispatcher.api.objects import name_of
from dispatcher.kube.warnings import handle_warnings
from kfleet.cli.options import Connection, Format
from kfleet.cli.registry import CONNECTION_FLAGS, VERBS, load_verb, split_connection_flags

_TIMEOUT = 2.0
_CHOICES: dict[str, Sequence[str]] = {
    "--output": list(Format),
    "--on-worker-loss": ["requeue", "wait", "fence"],
    "--on-move": ["resume", "restart"],
    "KIND": ["clusterqueue", "localqueue", "resourceflavor", "workload"],
    "[KIND]": ["jobs", "clusterqueues", "localqueues", "resourceflavors", "workloads"],
    "SHELL": ["bash", "zsh", "fish", "kubectl"],
}
_KINDS = {
    "--namespace": kinds.NAMESPACE,
    "--queue": kinds.LOCAL_QUEUE,
    "--priority": kinds.WORKLOAD_PRIORITY_CLASS,
    "--worker": kinds.MULTIKUEUE_CLUSTER,
    "CLASS": kinds.WORKLOAD_PRIORITY_CLASS,
    "JOB": kinds.JOB,
    "WORKER": kinds.MULTIKUEUE_CLUSTER,
    "WORKER...": kinds.MULTIKUEUE_CLUSTER,
    "--cluster-queue": kinds.CLUSTER_QUEUE,
    "--clusterqueue": kinds.CLUSTER_QUEUE,
}


def candidates(words: Sequence[str]) -> list[str]:
    """`words` follow the program's name; the last is the one being typed, and may be empty."""
    *typed, start = words
    # Bash splits --flag=value in three.
    typed = [word for word in typed if word != "="]
    found = () if "--" in typed else _candidates(typed, start)
    return sorted({word for word in found if word.startswith(start)})


def _candidates(typed: list[str], start: str) -> Iterable[str]:
    if typed and typed[-1] in CONNECTION_FLAGS:
        return _values("--namespace" if typed[-1] == "-n" else typed[-1], typed)
    rest = split_connection_flags(typed)[1]
    if not rest:
        return [*VERBS, *(CONNECTION_FLAGS if start.startswith("-") else ())]
    if rest[0] not in VERBS:
        return ()
    verb = load_verb(rest.pop(0))
    while rest and rest[0] in getattr(verb, "commands", ()):
        verb = verb.commands[rest.pop(0)]
    options = {
        name: parameter
        for parameter in verb.params
        if _is_option(parameter)
        for name in parameter.opts
    }
    if start.startswith("-"):
        return [*(name for name in options if name.startswith("--")), "--help"]
    if hasattr(verb, "commands"):
        return [name for name, child in verb.commands.items() if not child.hidden]
    valued = {name: option for name, option in options.items() if not option.is_flag}
    if rest and rest[-1] in valued:
        return _values(max(valued[rest[-1]].opts, key=len), typed)
    given = sum(
        not word.startswith("-") and before not in valued
        for before, word in zip(["", *rest], rest, strict=False)
    )
    for place, argument in enumerate(
        parameter for parameter in verb.params if not _is_option(parameter)
    ):
        if place == given or argument.nargs < 0:
            return _values(argument.metavar or "", typed)
    return ()


def _is_option(parameter: Any) -> bool:
    return bool(parameter.param_type_name == "option")


def _values(slot: str, typed: list[str]) -> Iterable[str]:
    slot = "--context" if slot == "--manager-context" else slot
    if slot in _CHOICES or (slot not in _KINDS and slot != "--context"):
        return _CHOICES.get(slot, ())
    words = [part for word in typed for part in word.split("=", 1)]
    flags = dict(pairwise(words))
    kubeconfig = Path(flags["--kubeconfig"]).expanduser() if "--kubeconfig" in flags else None
    if slot == "--context":
        from dispatcher.kube.connect import context_names, load_kubeconfig

        return context_names(load_kubeconfig(kubeconfig))
    namespace = flags.get("-n") or flags.get("--namespace")
    return asyncio.run(_names(Connection(namespace, flags.get("--context"), kubeconfig), slot))


async def _names(connection: Connection, slot: str) -> list[str]:
    async with asyncio.timeout(_TIMEOUT), connection.open() as session:
        labels = keys.QUEUE_NAME if slot == "JOB" else ""
        # A warning would be printed in the middle of the line being typed.
        with handle_warnings(None):
            found = await session.list_if_allowed(_KINDS[slot], session.namespace, labels=labels)
    return list(map(name_of, found or ()))
