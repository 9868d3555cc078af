"""A budget that holds only a few jobs, until it is raised."""

from dataclasses import dataclass

SHARE_OF_SEEDS = 0.06


@dataclass(frozen=True)
class BudgetPlan:
    pods: int
    """For how many pods' time limits it has room."""
    raised_at: float
    worker: str = ""
    """The only worker that it covers."""
    in_money: bool = False


def draw(random, workers):
    return BudgetPlan(
        random.choice((0, 1, 2, 2, 3)),
        random.choice((8.0, 40.0, 150.0)),
        random.choice(("", workers[0])),
        random.random() < 0.5,
    )
