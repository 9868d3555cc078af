"""The minimum run time and the time limits that commands set on a ClusterQueue, and show."""

from dataclasses import dataclass

from dispatcher.api import keys
from dispatcher.api.metadata.public_keys import PUBLIC_KEYS
from dispatcher.api.metadata.time_limits import (
    check_time_limits,
    describe_seconds,
    read_time_limits,
)
from dispatcher.api.objects import annotations_of
from dispatcher.api.types import HasMetadata, MutableClusterQueue
from kfleet.client.admin.changes import annotate
from kfleet.client.errors import parse_argument, usage_error

NONE = "none"

_FLAGS = {
    keys.MIN_RUN_TIME: "--min-run-time",
    keys.DEFAULT_TIME_LIMIT: "--default-time",
    keys.MAX_TIME_LIMIT: "--max-time",
}


@dataclass(frozen=True, slots=True)
class QueueTimes:
    """Each is a duration such as `1h30m`, or `none` to remove it. An empty one stays as it is."""

    min_run_time: str = ""
    default: str = ""
    maximum: str = ""

    def __post_init__(self) -> None:
        for key, text in self._given().items():
            if text != NONE:
                parse_argument(_FLAGS[key], PUBLIC_KEYS[key].parse, text)

    def _given(self) -> dict[str, str]:
        texts = zip(_FLAGS, (self.min_run_time, self.default, self.maximum), strict=True)
        return {key: text for key, text in texts if text}

    def edit_queue(self, queue: MutableClusterQueue) -> None:
        """Sets the annotations, and refuses a default that would be above the maximum."""
        for key, text in self._given().items():
            if text == NONE:
                queue["metadata"].get("annotations", {}).pop(key, None)
            else:
                annotate(queue, {key: text})
        if (self.default or self.maximum) and any(check_time_limits(queue)):
            stated = annotations_of(queue)
            raise usage_error(
                f"the default time limit, {stated[keys.DEFAULT_TIME_LIMIT]}, would be above the "
                f"maximum, {stated[keys.MAX_TIME_LIMIT]}",
                "Lower --default-time, or raise --max-time.",
            )


def describe_times(queue: HasMetadata) -> dict[str, str]:
    """Returns the times that are in effect, by their titles in `kfleet describe`."""
    shown = {"Minimum run time": annotations_of(queue).get(keys.MIN_RUN_TIME, "")}
    try:
        limits = read_time_limits(queue)
    except ValueError as error:
        return shown | {"Time limits": str(error)}
    titled = {"Default time limit": limits.default, "Maximum time limit": limits.maximum}
    return shown | {title: describe_seconds(limit) for title, limit in titled.items() if limit}
