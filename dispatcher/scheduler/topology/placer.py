"""Places a Workload's pod sets on the nodes of their flavors, all or none."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import replace

from dispatcher.scheduler.model import Admission, Flavor, Key, PodSetAssignment, Workload
from dispatcher.scheduler.placement import Veto
from dispatcher.scheduler.topology.capacity import Capacity
from dispatcher.scheduler.topology.fitting import find_domain, share_out
from dispatcher.scheduler.topology.model import Claim
from dispatcher.scheduler.topology.near_miss import near_miss
from dispatcher.scheduler.topology.wishes import Wish, find_claims, find_wishes

_STEPS_PER_PLACEMENT = 50
_NODES_PER_STEP = 10


class TopologyPlacer:
    def __init__(self, flavors: Mapping[str, Flavor]) -> None:
        self.flavors = flavors
        self.capacity = Capacity()
        self.blind = False
        """Whether some Nodes or Pods are still unknown, so that nothing may be placed."""
        self.refused = False
        """Set by any veto. Whoever has the refused Workloads tried again clears it."""
        self._held: dict[Key, list[Claim]] = {}
        self._amended: dict[Key, list[Claim]] = {}

    def place(
        self, workload: Workload, pod_sets: tuple[PodSetAssignment, ...], without: Set[Key]
    ) -> tuple[PodSetAssignment, ...] | Veto:
        wishes = find_wishes(workload, [s for s in pod_sets if not s.delayed], self.flavors)
        if not wishes:
            return pod_sets
        self.capacity.steps += _STEPS_PER_PLACEMENT + len(self.capacity.nodes) // _NODES_PER_STEP
        if self.blind:
            outcome: list[Claim] | Veto = _veto(wishes[0], "waits until Nodes and Pods can be read")
        else:
            self.capacity.suppose(workload.key, without)
            # Nobody reads the verdicts of a search for victims, and wording one is dear.
            outcome = self._in_any_order(workload.key, wishes, explain=not without)
        if isinstance(outcome, Veto):
            self.refused = True
            return outcome
        return with_claims(pod_sets, outcome)

    def hold(self, workload: Workload, admission: Admission) -> None:
        self._held[workload.key] = find_claims(workload, admission.pod_sets, self.flavors)
        self._claim(workload.key)

    def release(self, key: Key) -> None:
        self._held.pop(key, None)
        self._claim(key)
        # A promise in another tree of queues may be waiting for this very eviction to end.
        self.capacity.grown = True

    def departing(self) -> Set[Key]:
        return self.capacity.departing()

    def take_steps(self) -> int:
        steps, self.capacity.steps = self.capacity.steps, 0
        return steps

    def amend(self, workload: Workload, pod_sets: Sequence[PodSetAssignment]) -> None:
        """These count in place of what the Workload holds, until `end_amendment`."""
        self._amended[workload.key] = find_claims(workload, pod_sets, self.flavors)
        self._claim(workload.key)

    def end_amendment(self, key: Key) -> None:
        self._amended.pop(key, None)
        self._claim(key)

    def _claim(self, key: Key) -> None:
        self.capacity.set_claims(key, self._amended.get(key) or self._held.get(key, ()))

    def _in_any_order(self, key: Key, wishes: list[Wish], *, explain: bool) -> list[Claim] | Veto:
        """The strictest and largest pod set goes first. One that is crowded out then does."""
        for wish in wishes:
            room = self.capacity.room(wish.flavor.levels, wish.ask)
            if find_domain(room, wish.spec, wish.pods) is None:
                return _veto(wish, self._near_miss(wish) if explain else "does not fit")
        order = sorted(wishes, key=lambda w: (not (w.spec or {}).get("required"), -w.pods))
        vetoes: list[Veto] = []
        for _ in wishes:
            outcome = self._in_order(key, order, explain=explain and not vetoes)
            if isinstance(outcome, list):
                return outcome
            failed, veto = outcome
            vetoes.append(veto)
            order = [failed, *(wish for wish in order if wish is not failed)]
        return vetoes[0]

    def _in_order(
        self, key: Key, wishes: list[Wish], *, explain: bool
    ) -> list[Claim] | tuple[Wish, Veto]:
        claims: list[Claim] = []
        with self.capacity.trial() as bookings:
            for wish in wishes:
                if claims:
                    # Under no Workload's name, as pods left from an earlier run take no place.
                    self.capacity.book(Key(key.namespace, ""), claims[-1], bookings)
                room = self.capacity.room(wish.flavor.levels, wish.ask)
                domain = find_domain(room, wish.spec, wish.pods)
                if domain is None:
                    why = self._near_miss(wish) if explain else "does not fit"
                    return wish, _veto(wish, f"{why}, after the job's other pod sets")
                claims.append(wish.claim(share_out(room, wish.spec, domain, wish.pods)))
        return claims

    def _near_miss(self, wish: Wish) -> str:
        room = self.capacity.room(wish.flavor.levels, wish.ask)
        return near_miss(self.capacity, room, wish.spec, wish.pods)


def with_claims(
    pod_sets: Sequence[PodSetAssignment], claims: Sequence[Claim]
) -> tuple[PodSetAssignment, ...]:
    placed = {claim.pod_set: claim.domains.to_json() for claim in claims}
    return tuple(
        replace(each, topology=placed[each.name]) if each.name in placed else each
        for each in pod_sets
    )


def _veto(wish: Wish, why: str) -> Veto:
    return Veto(wish.flavor.name, f"in flavor {wish.flavor.name}, pod set {wish.pod_set} {why}")
