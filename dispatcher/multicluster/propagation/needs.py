"""Checks that a worker has the objects that are not sent to it, and can take those that are."""

from dataclasses import dataclass

from dispatcher.api import keys
from dispatcher.api.kinds import CONFIG_MAP, RESOURCE_CLAIM_TEMPLATE, SECRET, SERVICE
from dispatcher.api.objects import is_deleting, labels_of
from dispatcher.api.reasons import Code
from dispatcher.api.types import Object
from dispatcher.integrations.references import Need, Reference
from dispatcher.multicluster.core.dispatch import Dispatch
from dispatcher.multicluster.core.steps import Found, Read
from dispatcher.multicluster.propagation import resources

_MAX_SHOWN = 3


@dataclass(frozen=True, slots=True)
class Needs:
    """The objects that a job's pods refer to, as they are to be found on one worker."""

    dispatch: Dispatch
    sent: dict[Reference, str]
    """The objects that are propagated, with their names on the worker."""
    expected: list[Reference]
    """The objects of which the worker must have its own."""

    def read(self, reference: Reference) -> Read[Object]:
        name = self.sent.get(reference, reference.name)
        return Read(reference.kind, (self.dispatch.key[0], name))

    def lacking(self, found: Found) -> str:
        """Describes the expected objects that are missing, apart from any that may not be read."""
        missing = [
            f"{reference}, {self._why_not_sent(reference)}"
            for reference in self.expected
            if self.read(reference) not in found.forbidden
            and not _is_its_own(found.get(self.read(reference)))
        ]
        if len(missing) > _MAX_SHOWN:
            missing[_MAX_SHOWN:] = [f"{len(missing) - _MAX_SHOWN} more"]
        return Code.MISSING_ON_WORKER(objects=" and ".join(missing)) if missing else ""

    def unchecked(self, found: Found) -> str:
        """Describes the expected objects that the manager was not permitted to look for."""
        plurals = {
            reference.kind.plural
            for reference in self.expected
            if self.read(reference) in found.forbidden
        }
        return f"the manager may not get {', '.join(sorted(plurals))} there" if plurals else ""

    def forbidden(self, found: Found) -> str:
        """Describes an object to send whose kind the manager has no access to on the worker."""
        for reference in self.sent:
            if self.read(reference) in found.forbidden:
                other_way = "" if reference.kind is SERVICE else ", or turn off its propagation"
                return (
                    f"{reference} cannot be sent: the manager may not get {reference.kind.plural} "
                    f"there. Grant get and create{other_way}"
                )
        return ""

    def clash(self, found: Found) -> str:
        """Describes an object to send whose name is already taken on the worker."""
        for reference in self.sent:
            existing = found.get(self.read(reference))
            owner = labels_of(existing or {}).get(keys.WORKLOAD_UID)
            if existing and owner != self.dispatch.uid:
                whose = "another job's" if owner else "its own"
                return f"it has {whose} {reference.kind.name} named {self.sent[reference]}"
        return ""

    def _why_not_sent(self, reference: Reference) -> str:
        if reference.kind not in resources.SENT_KINDS:
            return "which cannot be propagated: create it there"
        state = resources.state_of(self.dispatch, reference)
        if state == resources.SNAPSHOTTED and reference.kind is CONFIG_MAP:
            return "which the manager was not permitted to send when the race began"
        if state == resources.SNAPSHOTTED and reference.kind is RESOURCE_CLAIM_TEMPLATE:
            return "which is sent only to a worker that kfleet's agent admits on: create it there"
        if state == resources.SNAPSHOTTED:
            return f"and is sent no Secret while it has the label {keys.UNTRUSTED}"
        if state == resources.UNREAD:
            return f"which needs the label {keys.TRAVEL}=true, and {resources.NO_SECRET_ACCESS}"
        # A team member may create Secrets and ConfigMaps, but not change them.
        label = (
            f"ask an administrator to run kubectl -n {self.dispatch.key[0]} label "
            f"{reference.kind.name.lower()}"
        )
        if state == resources.NOT_PROPAGATED and reference.kind is SECRET:
            command = f"{label} {reference.name} {keys.TRAVEL}=true"
            return f"which is propagated only with a label: {command}"
        if state == resources.NOT_PROPAGATED:
            return f"whose label turns off propagation: {label} {reference.name} {keys.TRAVEL}-"
        with_label = f" with the label {keys.TRAVEL}=true" if reference.kind is SECRET else ""
        return f"which the manager lacks too: create it there, or on the manager{with_label}"


def needs_on(dispatch: Dispatch, sent: dict[Reference, str]) -> Needs:
    expected = [
        reference
        for reference, need in resources.needs_of(dispatch).items()
        if reference not in sent
        and _is_expected(reference, need, resources.state_of(dispatch, reference))
    ]
    return Needs(dispatch, sent, expected)


def _is_expected(reference: Reference, need: Need, state: str | None) -> bool:
    if reference.kind is CONFIG_MAP and state == resources.SNAPSHOTTED:
        # It should have been propagated, so its absence is reported even if it is optional.
        return True
    return need is Need.REQUIRED or (need is Need.FOR_PULLING and state != resources.ABSENT)


def _is_its_own(found: Object | None) -> bool:
    """Whether the worker itself has the object. One sent for another job may go at any moment."""
    return bool(found and not is_deleting(found) and keys.WORKLOAD_UID not in labels_of(found))
