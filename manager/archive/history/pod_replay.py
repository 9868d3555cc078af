"""Recovers what happened to pods while no watch could follow them.

An API server that has just started has no past events to send. Its etcd keeps some minutes of old
revisions all the same, and a list can ask for any of them. So the pods are listed at revisions that
are spread over the gap, and the last state of each that vanished in between is found by bisection.
"""

import time
from collections.abc import Callable, Mapping

import orjson

from dispatcher.api.kinds import POD
from dispatcher.api.objects import key_of, uid_of
from dispatcher.api.types import Pod
from dispatcher.integrations.pods import is_live
from dispatcher.kube.client import PAGE_SIZE, Client, path_of

_MOST_LISTS = 200
_BUDGET_SECONDS = 15.0
"""What the lists may take together. A large cluster, whose lists are slow, gets fewer."""


async def replay(
    client: Client, labels: str, first: int, last: int, take: Callable[[Pod, bool], None]
) -> None:
    """Calls `take(pod, gone)` with the pods' states from one revision to another, in order.

    Raises ApiError, with status 410 if etcd no longer has the first revision.
    """
    began = time.monotonic()
    running: dict[str, Pod] = {}
    earlier, revision, lists = first, first, 0
    while True:
        pods = await _list_at(client, "", {"labelSelector": labels}, revision)
        present = set(map(uid_of, pods))
        for uid in running.keys() - present:
            take(await _last_state(client, running[uid], earlier, revision), True)
        for pod in pods:
            take(pod, False)
        if revision >= last:
            return
        running, lists = {uid_of(pod): pod for pod in pods if is_live(pod)}, lists + 1
        spent = time.monotonic() - began
        affordable = min(_MOST_LISTS, int(lists * _BUDGET_SECONDS / max(spent, 1e-3))) - lists
        earlier, revision = revision, revision - (revision - last) // max(affordable, 1)


async def _last_state(client: Client, pod: Pod, present_at: int, absent_at: int) -> Pod:
    namespace, name = key_of(pod)
    while absent_at - present_at > 1 and is_live(pod):
        middle = (present_at + absent_at) // 2
        found = await _list_at(
            client, namespace, {"fieldSelector": f"metadata.name={name}"}, middle
        )
        if found and uid_of(found[0]) == uid_of(pod):
            pod, present_at = found[0], middle
        else:
            absent_at = middle
    return pod


async def _list_at(
    client: Client, namespace: str, selectors: Mapping[str, str], revision: int
) -> list[Pod]:
    pods: list[Pod] = []
    position = {"resourceVersion": str(revision), "resourceVersionMatch": "Exact"}
    while True:
        params = {**selectors, **position, "limit": str(PAGE_SIZE)}
        page = orjson.loads(await client.request("GET", path_of(POD, namespace), params=params))
        pods += page["items"]
        if not (following := page["metadata"].get("continue")):
            return pods
        position = {"continue": following}
