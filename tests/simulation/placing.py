"""The placement rules that a seed draws."""

from dataclasses import dataclass, field

from dispatcher.api import keys
from tests.simulation import manifests

FAULTS = ("cordon", "shrink", "fill_fleet")
"""Those that need the rules' objects and watches, which other seeds are spared."""


@dataclass(frozen=True)
class Placing:
    config: dict = field(default_factory=dict)
    job: dict = field(default_factory=dict)
    namespace: dict = field(default_factory=dict)
    queue: dict = field(default_factory=dict)
    """Each of these is an object's annotations."""
    prices: dict = field(default_factory=dict)
    abroad: tuple = ()
    """Workers that lack the label `near`."""
    other_flavor: tuple = ()
    full: tuple = ()
    """Workers that have no room until every job has ended."""

    def allows(self, worker):
        bound = keys.REQUIRED_WORKERS in self.job or self.namespace
        flavored = keys.FLAVOR in self.job or self.queue
        return not (bound and worker in self.abroad) and not (
            flavored and worker in self.other_flavor
        )


def draw(random, scenario):
    """The first worker meets every rule, so that each job can end."""
    workers = [worker.name for worker in scenario.workers]
    # Where some workers lack what the job needs, a rule could leave it none that has it.
    narrows = scenario.propagation is None

    def some(*chances):
        return {key: value for chance, key, value in chances if random.random() < chance}

    def others():
        return tuple(name for name in workers[1:] if narrows and random.random() < 0.4)

    strategy = random.choice(("all-at-once", "incremental", "cheapest-first", "external"))
    # With `never`, a fenced job would wait for good for a worker with no agent.
    forbids = narrows and not scenario.uses_fence
    spill_after = random.choice(("0s", "1s", "never") if forbids else ("0s", "1s"))
    return Placing(
        config={keys.STRATEGY: strategy, keys.STRATEGY_STEP: "1", keys.STRATEGY_WAIT: "4s"}
        | some((0.2, keys.WORKER_SELECTOR, "near")),
        job=some(
            (0.2, keys.REQUIRED_WORKERS, "near"),
            (0.3, keys.PREFERRED_WORKERS, random.choice(("near", "!near"))),
            (0.3, keys.SPILL_AFTER, spill_after),
            (0.2, keys.FLAVOR, manifests.FLAVOR),
        ),
        namespace=some((0.2, keys.ALLOWED_WORKERS, "near")),
        queue=some((0.2, keys.SAME_FLAVOR, "true")),
        prices={name: f"cpu={random.randrange(3)}" for name in workers},
        abroad=others(),
        other_flavor=others(),
    )
