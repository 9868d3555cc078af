"""Counts the devices that a ResourceClaimTemplate asks for."""

from collections.abc import Iterator

import orjson

from dispatcher.api.formats.shapes import parse_json
from dispatcher.api.objects import ReadOnlyJson

Requests = list[list[tuple[str, int]]]
"""For each request of a claim, its alternatives: a DeviceClass and a number of its devices."""


class UncountableError(ValueError):
    """The claim does not say how many devices it takes."""


def requests_of(claim_template: ReadOnlyJson) -> Requests:
    claim = (claim_template.get("spec") or {}).get("spec") or {}
    requests = (claim.get("devices") or {}).get("requests") or ()
    return [alternatives for request in requests if (alternatives := list(_alternatives(request)))]


def _alternatives(request: ReadOnlyJson) -> Iterator[tuple[str, int]]:
    for wanted in request.get("firstAvailable") or [request.get("exactly") or {}]:
        # Administrative access takes no device from anyone.
        if wanted.get("adminAccess"):
            continue
        if wanted.get("allocationMode", "ExactCount") != "ExactCount":
            raise UncountableError(
                f"its request {request.get('name')} has the allocationMode "
                f"{wanted['allocationMode']}, and only ExactCount can be counted against quota"
            )
        yield wanted.get("deviceClassName", ""), wanted.get("count", 1)


def encode_sent(requests: dict[str, Requests]) -> str:
    """The value of `kfleet.io/devices`, from the requests of each template by its name."""
    return orjson.dumps(requests).decode()


def decode_sent(text: str) -> dict[str, Requests]:
    return parse_json(text, {str: [[(str, int)]]}) or {}
