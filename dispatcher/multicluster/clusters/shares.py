"""Reads which part of its workers' quota a ClusterQueue on the manager is to have."""

from collections.abc import Callable
from fractions import Fraction

from dispatcher.api import keys
from dispatcher.api.kinds import MULTIKUEUE_CONFIG
from dispatcher.api.metadata.values import parse_factor, parse_share
from dispatcher.api.objects import annotations_of
from dispatcher.api.queues import dispatch_check_of
from dispatcher.api.store import ClusterView
from dispatcher.api.types import ClusterQueue, MultiKueueConfig, Object
from dispatcher.multicluster.clusters.checks import config_name_of
from dispatcher.multicluster.clusters.members import annotated


def config_of(view: ClusterView, queue: ClusterQueue) -> MultiKueueConfig | None:
    check = dispatch_check_of(view, queue)
    return view.get(MULTIKUEUE_CONFIG, "", (check and config_name_of(check)) or "")


def has_opted_in(queue: ClusterQueue, config: MultiKueueConfig | None) -> bool:
    stated = annotations_of(queue).keys() & {keys.QUOTA_SHARE, keys.QUOTA_FACTOR}
    return bool(stated) or (config or {}).get("spec", {}).get("quotaManagement") == "Automated"


def share_and_factor(queue: ClusterQueue, config: MultiKueueConfig) -> tuple[Fraction, Fraction]:
    """Raises `AnnotationError` if either cannot be read."""
    return (
        _setting(keys.QUOTA_SHARE, parse_share, queue),
        _setting(keys.QUOTA_FACTOR, parse_factor, queue, config),
    )


def _setting(key: str, parse: Callable[[str], Fraction], *sources: Object) -> Fraction:
    stated = (annotated(source, key, parse) for source in sources)
    return next((value for value in stated if value is not None), Fraction(1))
