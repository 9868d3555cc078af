"""Turns the options that choose nodes into kfleet's placement rules. A worker stands for a node."""

import re
from collections.abc import Callable, Collection

from dispatcher.api import keys
from dispatcher.api.formats.selectors import parse_selector
from dispatcher.api.kinds import MULTIKUEUE_CLUSTER, RESOURCE_FLAVOR
from dispatcher.api.objects import annotations_of, name_of
from dispatcher.api.reports.fleet_view import read_view
from dispatcher.api.types import MutableJob
from kfleet.client.batch.arguments import Setting, Settings
from kfleet.client.errors import suggest
from kfleet.client.session import Session

_OPERATORS = {"nodelist": "in", "clusters": "in", "exclude": "notin"}


async def choose_workers(
    session: Session, job: MutableJob, settings: Settings, warn: Callable[[str], None]
) -> None:
    """Adds to the job's required workers and flavors. Refuses a name that the fleet lacks."""
    if not any(name in settings for name in (*_OPERATORS, "constraint")):
        return
    workers = await session.list_if_allowed(MULTIKUEUE_CLUSTER)
    known = None if workers is None else list(map(name_of, workers))
    required, flavors = [], []
    for option, operator in _OPERATORS.items():
        names = settings.get(option, [])
        if option == "clusters" and {"all", session.namespace} & set(names):
            continue
        for name in names:
            if known is not None and name not in known:
                raise settings.given[option].error(
                    f'there is no worker "{name}", and a worker stands for a node. '
                    f"{suggest(name, known)}".strip()
                )
        required += [f"{keys.CLUSTER} {operator} ({', '.join(names)})"] if names else []
    if terms := settings.get("constraint"):
        views = filter(None, map(read_view, workers or ()))
        offered = {flavor for view in views for flavor in view.flavors}
        offered |= set(map(name_of, await session.list_if_allowed(RESOURCE_FLAVOR) or ()))
        given = settings.given["constraint"]
        for term in terms:
            if "=" in term[0]:
                required.append(_label_requirement(given, term))
            else:
                flavors.append(_flavor(given, term, offered if workers is not None else None, warn))
    for key, added in ((keys.REQUIRED_WORKERS, required), (keys.FLAVOR, flavors)):
        if added:
            stated = annotations_of(job).get(key, "")
            annotations = job["metadata"].setdefault("annotations", {})
            annotations[key] = ", ".join(filter(None, [stated, *added]))


def parse_constraint(text: str) -> list[list[str]]:
    """Parses `a100|h100&region=eu` into terms that must all hold, each with its alternatives."""
    terms = [term.strip("()[]").split("|") for term in re.split("[&,]", text)] if text else []
    if not all(re.fullmatch(r"[\w./-]+(=[\w.-]+)?", name) for term in terms for name in term):
        raise ValueError("must name flavors or workers' labels, as in a100, a100|h100 or zone=eu")
    if "|" in text and len(terms) > 1 and not re.search(r"[(\[]", text):
        raise ValueError("put the alternatives in parentheses, as in (a100|h100)&zone=eu")
    return terms


def _label_requirement(given: Setting, term: list[str]) -> str:
    labels, _, values = zip(*(name.partition("=") for name in term), strict=True)
    if len(set(labels)) > 1:
        raise given.error("the alternatives must be values of one label")
    requirement = f"{labels[0]} in ({', '.join(values)})"
    try:
        parse_selector(requirement)
    except ValueError as error:
        raise given.error(str(error)) from None
    return requirement


def _flavor(
    given: Setting, term: list[str], offered: Collection[str] | None, warn: Callable[[str], None]
) -> str:
    names = [name.lower().replace("_", "-") for name in term]
    possible = [name for name in names if offered is None or name in offered]
    if not possible:
        cause = f'no worker has the feature "{term[0]}", which stands for a ResourceFlavor.'
        raise given.error(f"{cause} {suggest(names[0], offered or ())}".strip())
    if len(possible) > 1:
        warn(given.describe(f"the job waits for {possible[0]}, as it can ask for only one of them"))
    return possible[0]
