"""Workers that have quota for a job and still cannot run it as it is, each for a while."""

from dataclasses import dataclass

from tests.simulation.cluster.effects import DROPS_FIELD, EFFECTS

SHARE_OF_SEEDS = 0.12


@dataclass(frozen=True)
class Policy:
    worker: str
    effect: str
    seconds: float
    """It is in force from the start for so long."""


def draw(random, workers):
    """The first worker always gets one, as it wins a tie."""
    chosen = [name for name in workers if name == workers[0] or random.random() < 0.5]
    return tuple(
        Policy(name, random.choice(EFFECTS), random.choice((8, 40, 150))) for name in chosen
    )


def equip(job, policies):
    if any(policy.effect == DROPS_FIELD for policy in policies):
        job["spec"]["template"]["spec"]["hostUsers"] = False
