"""The requests and limits of the containers that move files.

The pod is charged for what its containers request, ours included. The init containers ask for no
more than the main container, so they add nothing. The container that runs beside it takes its small
requests out of the main container's, so a job that fitted its quota still does.
"""

from collections.abc import Mapping

from dispatcher.api.formats.quantity import format_amount, parse_amount
from dispatcher.api.types import (
    Container,
    MutableContainer,
    MutableResourceRequirements,
    PodSpec,
)

_REQUESTS = {"cpu": "10m", "memory": "32Mi"}
_GUARANTEED = {"cpu": "250m", "memory": "32Mi"}
"""With limits equal to requests, a request of CPU also sets the speed of a transfer."""
_SMALLEST_LENDER = 4
"""The main container lends only if it requests this many times as much."""


def of_init_container(main: Container) -> MutableResourceRequirements:
    """The main container's CPU and memory, and none of its devices."""
    resources: MutableResourceRequirements = {}
    own = main.get("resources") or {}
    limits = own.get("limits") or {}
    # A container with a limit and no request asks for its limit.
    asked = {**limits, **(own.get("requests") or {})}
    if asked.keys() & _REQUESTS:
        resources["requests"] = {name: str(asked[name]) for name in _REQUESTS if name in asked}
    if limits.keys() & _REQUESTS:
        resources["limits"] = {name: str(limits[name]) for name in _REQUESTS if name in limits}
    return resources


def borrow(
    spec: PodSpec, main: MutableContainer
) -> tuple[MutableResourceRequirements, dict[str, tuple[str, str]]]:
    """Returns the sidecar's resources, and each request of `main` before and after it was lowered.

    It asks only for what `main` asks for, as the job's queue may offer nothing else. Lowering a
    request would cost a Guaranteed pod its class, so such a pod grows instead.
    """
    resources = of_init_container(main)
    asked = resources.pop("requests", {})
    if all(map(_is_guaranteed, (*spec["containers"], *(spec.get("initContainers") or ())))):
        return {"requests": {**_GUARANTEED}, "limits": {**_GUARANTEED}}, {}
    lowered = {}
    for name, before in asked.items():
        amount, share = parse_amount(name, before), parse_amount(name, _REQUESTS[name])
        resources.setdefault("requests", {})[name] = format_amount(name, min(share, amount))
        if amount >= _SMALLEST_LENDER * share:
            after = format_amount(name, amount - share)
            main["resources"]["requests"] = {
                **(main["resources"].get("requests") or {}),
                name: after,
            }
            lowered[name] = (str(before), after)
    return resources, lowered


def give_back(main: MutableContainer, lowered: Mapping[str, tuple[str, str]]) -> None:
    """Undoes `borrow`, for each request that has not been edited since."""
    requests = (main.get("resources") or {}).get("requests") or {}
    for name, (before, after) in lowered.items():
        if name in requests and parse_amount(name, requests[name]) == parse_amount(name, after):
            requests[name] = before


def _is_guaranteed(container: Container) -> bool:
    resources = container.get("resources") or {}
    limits, requests = resources.get("limits") or {}, resources.get("requests") or {}
    return all(
        name in limits
        and parse_amount(name, requests.get(name, limits[name])) == parse_amount(name, limits[name])
        for name in _REQUESTS
    )
