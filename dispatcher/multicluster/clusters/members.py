"""The workers of a MultiKueueConfig, and their labels, prices and cordons.

A value that slipped past validation is reported as a `problem`; it is never guessed at.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from dispatcher.api import keys
from dispatcher.api.formats.selectors import LabelSelector, parse_selector
from dispatcher.api.formats.times import format_time, parse_duration
from dispatcher.api.kinds import MULTIKUEUE_CLUSTER, MULTIKUEUE_CONFIG
from dispatcher.api.metadata.values import (
    MAX_REASON,
    Strategy,
    parse_deadline,
    parse_prices,
    parse_step,
    parse_strategy,
)
from dispatcher.api.objects import annotations_of, labels_of, name_of
from dispatcher.api.store import ClusterView
from dispatcher.api.types import MultiKueueCluster, MultiKueueConfig, Object


@dataclass(frozen=True, slots=True)
class Maintenance:
    """An administrator's cordon or drain of a worker."""

    reason: str
    drain_at: float | None = None
    """When its jobs are moved; None if they may stay."""

    def __str__(self) -> str:
        state = "cordoned" if self.drain_at is None else "draining"
        deadline = f" (deadline {format_time(self.drain_at)})" if self.drain_at else ""
        return f"{state}{deadline}: {self.reason}" if self.reason else f"{state}{deadline}"


def read_maintenance(cluster: MultiKueueCluster) -> Maintenance | None:
    """Returns None for a worker that takes new jobs."""
    annotations = annotations_of(cluster)
    if keys.CORDON not in annotations and keys.DRAIN not in annotations:
        return None
    reason = annotations.get(keys.CORDON, "")[:MAX_REASON]
    if keys.DRAIN not in annotations:
        return Maintenance(reason)
    try:
        return Maintenance(reason, parse_deadline(annotations[keys.DRAIN]))
    except ValueError as error:
        return Maintenance(f"{reason} (no job is moved, as {keys.DRAIN} {error})".lstrip())


_T = TypeVar("_T")


class AnnotationError(ValueError):
    pass


def annotated(obj: Object, key: str, parse: Callable[[str], _T]) -> _T | None:
    """Parses an annotation, or returns None if it is absent. Raises `AnnotationError`."""
    text = annotations_of(obj).get(key)
    try:
        return None if text is None else parse(text)
    except ValueError as error:
        owner = f"{obj.get('kind', '')} {name_of(obj)}".lstrip()
        raise AnnotationError(f"{key} of {owner} {error}") from None


@dataclass(frozen=True, slots=True)
class Member:
    """What a MultiKueueCluster's labels and annotations say about its worker."""

    labels: dict[str, str]
    """Its labels, plus `kfleet.io/cluster` so that a selector can name a worker."""
    prices: dict[str, float] = field(default_factory=dict)
    maintenance: Maintenance | None = None
    problem: str = ""
    """Why its prices cannot be read."""


@dataclass(frozen=True, slots=True)
class Config:
    """A MultiKueueConfig: its workers, and the strategy by which they race."""

    listed: tuple[str, ...]
    selector: LabelSelector | None = None
    strategy: Strategy | None = None
    step: int | None = None
    wait: float | None = None
    problem: str = ""


def member(view: ClusterView, name: str) -> Member:
    return view.read(MULTIKUEUE_CLUSTER, "", name, _read_member) or Member({keys.CLUSTER: name})


def config_named(view: ClusterView, name: str) -> Config | None:
    return view.read(MULTIKUEUE_CONFIG, "", name, _read_config)


def members_of(view: ClusterView, config_name: str) -> list[str]:
    """Returns the workers that a config lists, in its order, and then those that it selects."""
    config = config_named(view, config_name)
    if config is None or config.selector is None:
        return list(config.listed) if config else []
    selected = (
        stored.key[1]
        for stored in view.store(MULTIKUEUE_CLUSTER)
        if config.selector.matches(stored.read(_read_member).labels)
    )
    return list(dict.fromkeys([*config.listed, *sorted(selected)]))


def _read_member(cluster: MultiKueueCluster) -> Member:
    labels = {**labels_of(cluster), keys.CLUSTER: name_of(cluster)}
    maintenance = read_maintenance(cluster)
    try:
        prices = annotated(cluster, keys.PRICES, parse_prices) or {}
    except AnnotationError as error:
        return Member(labels, maintenance=maintenance, problem=str(error))
    return Member(labels, {name: float(price) for name, price in prices.items()}, maintenance)


def _read_config(config: MultiKueueConfig) -> Config:
    listed = tuple((config.get("spec") or {}).get("clusters") or ())
    try:
        return Config(
            listed,
            annotated(config, keys.WORKER_SELECTOR, parse_selector),
            annotated(config, keys.STRATEGY, parse_strategy),
            annotated(config, keys.STRATEGY_STEP, parse_step),
            annotated(config, keys.STRATEGY_WAIT, parse_duration),
        )
    except AnnotationError as error:
        return Config(listed, problem=str(error))
