"""Stops pods that have outlived their job, as after `kubectl delete --cascade=orphan`."""

from collections.abc import Iterable

from dispatcher.api.actions import Delete, delete
from dispatcher.api.kinds import JOB, POD
from dispatcher.api.objects import Json, controller_of, is_deleting, key_of
from dispatcher.integrations.pods import lives
from dispatcher.integrations.registry import is_marked_as_part


def stop_strays(pods: Iterable[Json]) -> list[Delete]:
    """A part of the job that was left behind goes first: it would replace even a failed pod."""
    standing = [pod for pod in pods if not is_deleting(pod)]
    parts = dict.fromkeys(
        Delete(JOB, key_of(pod)[0], owner["name"], owner["uid"])
        for pod in standing
        if is_marked_as_part(pod) and (owner := controller_of(pod)) and owner["kind"] == JOB.name
    )
    return [*parts, *(delete(POD, pod) for pod in standing if lives(pod))]
