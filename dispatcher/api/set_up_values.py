"""Parsers for the keys of travel, set-up on demand and quota stated once.

Each raises ValueError with a message that continues "<key> ..." and shows the right form.
"""

import re
from fractions import Fraction

from dispatcher.api.names import is_object_name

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
        each == ALL_STORAGE or each.startswith("/") or is_object_name(each) for each in entries
    )
    if len(entries) > MAX_SHARED or not all(known):
        raise ValueError(
            f'must be "{ALL_STORAGE}", or up to {MAX_SHARED} claim names and host paths, such as '
            '"datasets,/mnt/lustre"'
        )
    return entries
