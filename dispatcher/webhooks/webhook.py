"""What an admission webhook is to the code that provides one."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from dispatcher.api.kinds import Kind
from dispatcher.api.objects import Json


@dataclass(frozen=True)
class Review:
    """One request to admit `obj`. For a DELETE, `obj` is the object that is being deleted."""

    operation: str
    obj: Json
    old: Json | None = None
    namespace: str = ""
    user: str = ""
    dry_run: bool = False
    warnings: list[str] = field(default_factory=list)


class Refusal(Exception):  # noqa: N818 - an answer, not a fault
    """The request is denied. The message is shown to the user."""


@dataclass(frozen=True)
class Webhook:
    """`handle` edits `review.obj` in place, appends warnings, or raises `Refusal`.

    It runs on every replica, once the caches are synced. `name` is a DNS label, unique among the
    mutating or the validating webhooks. `match_conditions` are CEL expressions that must all hold.
    """

    name: str
    kind: Kind
    operations: tuple[str, ...]
    mutating: bool
    handle: Callable[[Review], Awaitable[None]]
    object_selector: Json | None = None
    namespace_selector: Json | None = None
    match_conditions: tuple[str, ...] = ()
    needed: bool = True
    """False if the write should go on, after a second at most, when no replica answers."""
    reinvoked: bool = False
    """True to be called a second time if a later mutating webhook changes the object."""

    @property
    def path(self) -> str:
        return f"/{'mutate' if self.mutating else 'validate'}/{self.name}"


def may_patch(kind: Kind, subresource: str = "") -> str:
    """True if whoever sends the request may patch this kind in the request's namespace."""
    resource = f"authorizer.group('{kind.group}').resource('{kind.plural}')"
    if subresource:
        resource += f".subresource('{subresource}')"
    return f"{resource}.namespace(request.namespace).check('patch').allowed()"


def controlled_by(kind: Kind, subject: str = "object") -> str:
    return (
        f"{subject}.metadata.?ownerReferences.orValue([]).exists(owner,"
        " owner.?controller.orValue(false)"
        f" && owner.kind == '{kind.name}' && owner.apiVersion.startsWith('{kind.group}'))"
    )
