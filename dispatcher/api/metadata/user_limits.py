"""The limits that a team's Namespace sets for each of its users."""

import re
from collections.abc import Mapping

from dispatcher.api.formats.names import check_key
from dispatcher.api.formats.quantity import parse_amount

_MAX_RESOURCES = 16
_FORM = 'must be amounts such as "cpu=64,memory=256Gi,nvidia.com/gpu=8"'


def parse_max_running(text: str) -> Mapping[str, int]:
    """By resource, in the units of `parse_amount`."""
    entries = text.split(",", _MAX_RESOURCES)
    if len(entries) > _MAX_RESOURCES:
        raise ValueError(f"has more than {_MAX_RESOURCES} resources; it {_FORM}")
    limits: dict[str, int] = {}
    for entry in entries:
        resource, _, quantity = (part.strip() for part in entry.partition("="))
        if resource in limits:
            raise ValueError(f"names {resource} twice; it {_FORM}")
        try:
            limits[resource] = parse_amount(resource, quantity)
        except ValueError:
            raise ValueError(_FORM) from None
        if limits[resource] < 0 or resource == "gpu" or any(check_key(resource, "")):
            raise ValueError(_FORM)
    return limits


def parse_max_waiting(text: str) -> int:
    if not re.fullmatch("[1-9][0-9]{0,6}", text):
        raise ValueError('must be a number of jobs from 1 to 9999999, such as "100"')
    return int(text)
