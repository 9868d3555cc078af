"""The types that define an admission webhook, and CEL helpers for its match conditions."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from dispatcher.api.kinds import Kind
from dispatcher.api.types import LabelSelector

_T = TypeVar("_T")

TIMEOUT_SECONDS = 10
"""How long the API server waits for a webhook that fails closed."""


@dataclass(frozen=True)
class Review(Generic[_T]):
    """One request to admit `obj`. For a DELETE, `obj` is the object that is being deleted."""

    operation: str
    obj: _T
    old: _T | None = None
    namespace: str = ""
    user: str = ""
    dry_run: bool = False
    warnings: list[str] = field(default_factory=list)


class Refusal(Exception):  # noqa: N818 - an answer, not a fault
    """The request is denied. The message is shown to the user."""


@dataclass(frozen=True)
class Webhook:
    """An admission webhook: which requests the API server sends to it, and its handler.

    `handle` edits `review.obj` in place, appends warnings, or raises `Refusal`. It runs on every
    replica, once the caches are synced. `name` is a DNS label, unique among the mutating or the
    validating webhooks. `match_conditions` are CEL expressions that must all hold.
    """

    name: str
    kind: Kind
    operations: tuple[str, ...]
    mutating: bool
    handle: Callable[[Review[Any]], Awaitable[None]]
    object_selector: LabelSelector | None = None
    namespace_selector: LabelSelector | None = None
    match_conditions: tuple[str, ...] = ()
    needed: bool = True
    """False makes the webhook fail open: with no answer in a second, the write goes ahead."""
    reinvoked: bool = False
    """True to be called a second time if a later mutating webhook changes the object."""
    has_side_effects: bool = False
    """True if `handle` writes elsewhere, which it must not do in a dry run."""
    watches: tuple[Kind, ...] = ()
    """The kinds that `handle` reads from the informer caches."""
    more_kinds: tuple[Kind, ...] = ()
    """Further kinds whose requests it gets."""

    @property
    def kinds(self) -> tuple[Kind, ...]:
        return (self.kind, *self.more_kinds)

    @property
    def path(self) -> str:
        return f"/{'mutate' if self.mutating else 'validate'}/{self.name}"


def may_patch(kind: Kind, subresource: str = "") -> str:
    """CEL that is true if the requesting user may patch this kind in the request's namespace."""
    resource = f"authorizer.group('{kind.group}').resource('{kind.plural}')"
    if subresource:
        resource += f".subresource('{subresource}')"
    return f"{resource}.namespace(request.namespace).check('patch').allowed()"


def may_patch_own_status() -> str:
    """CEL that is true if the requesting user may patch the status of the object in question."""
    return "authorizer.requestResource.subresource('status').check('patch').allowed()"


def made_by_its_owner(kinds: Iterable[Kind], *, forged: bool = False) -> str:
    """CEL that is true if the object's controlling owner is of one of these kinds.

    The requester must also be that owner's operator, which may patch its status. With `forged`, the
    requester must not be, and the owner must be new.
    """
    table = [[kind.group, kind.name, kind.plural] for kind in kinds]
    is_operator = (
        "authorizer.group(k[0]).resource(k[2]).subresource('status')"
        ".namespace(request.namespace).check('patch').allowed()"
    )
    is_new = "(oldObject == null || !oldObject.metadata.?ownerReferences.orValue([]).exists(old,"
    is_new += " old.?controller.orValue(false) && old.kind == owner.kind))"
    return (
        "object.metadata.?ownerReferences.orValue([]).exists(owner,"
        f" owner.?controller.orValue(false) && {table}.exists(k,"
        " owner.kind == k[1] && owner.apiVersion.startsWith(k[0])"
        f" && {f'{is_new} && !{is_operator}' if forged else is_operator}))"
    )
