"""Parsers for the values of kfleet's annotations.

Each raises ValueError with a message that continues "<key> ..." and shows the right form.
"""

import math
import re
from collections.abc import Callable
from datetime import datetime
from fractions import Fraction
from typing import Literal, TypeAlias, get_args

from dispatcher.api.formats.names import check_key, is_object_name
from dispatcher.api.formats.times import parse_duration

Strategy: TypeAlias = Literal["all-at-once", "incremental", "cheapest-first", "external"]
STRATEGIES: tuple[Strategy, ...] = get_args(Strategy)
Prices: TypeAlias = dict[str, Fraction]
"""By resource: the price of an hour of one CPU, one GiB or one device."""

MAX_PRICES = 64
MAX_FLAVORS = 16
MAX_REASON = 256
MAX_CLASSES = 64
ANY_CLASS = "*"

_PRICE = re.compile(r"\s*([^=\s]{1,317})\s*=\s*([0-9]{1,12}(?:\.[0-9]{1,12})?)\s*")
_PRICES_FORM = 'must be prices per hour such as "cpu=0.04,memory=0.005,nvidia.com/gpu=2.50"'


def one_of(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text not in choices:
            raise ValueError(f"must be one of {', '.join(choices)}")
        return text

    return parse


def parse_strategy(text: str) -> Strategy:
    return STRATEGIES[STRATEGIES.index(one_of(*STRATEGIES)(text))]


def parse_switch(text: str) -> bool:
    return one_of("true", "false")(text) == "true"


def parse_step(text: str) -> int:
    if not re.fullmatch("[1-9][0-9]{0,3}", text):
        raise ValueError('must be a whole number from 1 to 9999, such as "3"')
    return int(text)


def parse_spill_after(text: str) -> float:
    """Seconds; infinite for `never`."""
    try:
        return math.inf if text == "never" else parse_duration(text)
    except ValueError:
        raise ValueError("must be never, or a duration such as 0s, 30s or 1h30m") from None


def parse_prices(text: str) -> Prices:
    entries = text.split(",", MAX_PRICES)
    if len(entries) > MAX_PRICES:
        raise ValueError(f"has more than {MAX_PRICES} prices; it {_PRICES_FORM}")
    prices: Prices = {}
    for entry in entries:
        found = _PRICE.fullmatch(entry)
        if found is None or any(check_key(found[1], "")):
            raise ValueError(_PRICES_FORM)
        if found[1] in prices:
            raise ValueError(f"names {found[1]} twice; it {_PRICES_FORM}")
        prices[found[1]] = Fraction(found[2])
    return prices


def parse_flavors(text: str) -> tuple[str, ...]:
    names = [name.strip() for name in text.split(",", MAX_FLAVORS)]
    named = all(map(is_object_name, names))
    if len(names) > MAX_FLAVORS or not named:
        raise ValueError(
            f'must name a ResourceFlavor, such as "a100", or up to {MAX_FLAVORS} for different '
            'resources, such as "a100,on-demand"'
        )
    return tuple(sorted(set(names)))


def parse_local_queue(text: str) -> str:
    if not is_object_name(text):
        raise ValueError('must be the name of a LocalQueue, such as "main"')
    return text


def parse_class_names(text: str) -> tuple[str, ...]:
    """Priority classes. An empty text lists none."""
    names = [name.strip() for name in text.split(",", MAX_CLASSES)] if text.strip() else []
    named = all(name == ANY_CLASS or is_object_name(name) for name in names)
    if len(names) > MAX_CLASSES or not named:
        raise ValueError(
            f'must list up to {MAX_CLASSES} priority classes, such as "low,high", or be '
            f'"{ANY_CLASS}" for all or "" for none'
        )
    return tuple(dict.fromkeys(names))


def parse_reason(text: str) -> str:
    if not text.strip() or len(text) > MAX_REASON or not text.isprintable():
        raise ValueError(
            f'must be a reason on one line of at most {MAX_REASON} characters, such as "upgrade"'
        )
    return text


def parse_deadline(text: str) -> float:
    """A moment; 0 for `now`, which has always passed."""
    if text == "now":
        return 0.0
    try:
        moment = datetime.fromisoformat(text[:64])
    except ValueError:
        moment = None
    if moment is None or moment.tzinfo is None or not 1970 < moment.year < 9999:
        raise ValueError("must be now, or a time with its zone such as 2030-01-31T18:00:00Z")
    return moment.timestamp()


MAX_FACTOR = 1000
MAX_SHARED = 64
ALL_STORAGE = "*"

_NUMBER = re.compile(r"[0-9]{1,4}(\.[0-9]{1,6})?")
_SERVICE_NAME = re.compile("[a-z]([-a-z0-9]{0,61}[a-z0-9])?")


def parse_share(text: str) -> Fraction:
    """As a fraction of the whole."""
    number = text.removesuffix("%")
    if not _NUMBER.fullmatch(number) or Fraction(number) > 100:
        raise ValueError('must be a percentage from 0 to 100, such as "30" or "12.5%"')
    return Fraction(number) / 100


def parse_factor(text: str) -> Fraction:
    if not _NUMBER.fullmatch(text) or not 0 < Fraction(text) <= MAX_FACTOR:
        raise ValueError(f'must be a number above 0 and at most {MAX_FACTOR}, such as "1.5"')
    return Fraction(text)


def parse_queue_name(text: str) -> str:
    if not is_object_name(text):
        raise ValueError('must be the name of a ClusterQueue on the worker, such as "fleet"')
    return text


def parse_worker_name(text: str) -> str:
    if not is_object_name(text):
        raise ValueError('must be the name of a MultiKueueCluster, such as "on-prem"')
    return text


def parse_claim_name(text: str) -> str:
    if not is_object_name(text):
        raise ValueError('must be the name of a PersistentVolumeClaim, such as "datasets"')
    return text


def parse_service_name(text: str) -> str:
    if not _SERVICE_NAME.fullmatch(text):
        raise ValueError('must be the name of a headless Service, such as "trainer"')
    return text


def parse_shared_storage(text: str) -> tuple[str, ...]:
    entries = tuple(entry.strip() for entry in text.split(",", MAX_SHARED))
    known = (
        entry == ALL_STORAGE or entry.startswith("/") or is_object_name(entry) for entry in entries
    )
    if len(entries) > MAX_SHARED or not all(known):
        raise ValueError(
            f'must be "{ALL_STORAGE}", or up to {MAX_SHARED} claim names and host paths, such as '
            '"datasets,/mnt/lustre"'
        )
    return entries
