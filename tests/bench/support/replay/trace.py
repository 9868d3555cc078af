"""Six unequal workers, five teams, and a seeded trace of their jobs."""

import math
import random
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

MINUTE, HOUR = 60.0, 3600.0
START = 1_800_000_000.0


class Amount(NamedTuple):
    cpus: int
    gpus: int

    def plus(self, other):
        return Amount(self.cpus + other.cpus, self.gpus + other.gpus)

    def minus(self, other):
        return Amount(self.cpus - other.cpus, self.gpus - other.gpus)

    def fits(self, room):
        return self.cpus <= room.cpus and self.gpus <= room.gpus


NOTHING = Amount(0, 0)
WORKERS = {
    "worker-1": Amount(1088, 128),
    "worker-2": Amount(672, 80),
    "worker-3": Amount(544, 64),
    "worker-4": Amount(288, 32),
    "worker-5": Amount(144, 16),
    "worker-6": Amount(384, 0),
}
CAPACITY = Amount(*map(sum, zip(*WORKERS.values(), strict=True)))
SHARES = {"a": 30, "b": 25, "c": 20, "d": 15, "e": 10}
"""In percent. Each divides the fleet's CPUs and GPUs without a remainder."""
QUOTAS = {
    team: Amount(*(total * share // 100 for total in CAPACITY)) for team, share in SHARES.items()
}
_DEMAND = {"a": 24, "b": 29, "c": 20, "d": 12, "e": 15}
"""The percent of the jobs that each team submits. Some teams must borrow, and others lend."""
_CPU_JOBS = {1: 20, 4: 15, 16: 10, 64: 5}
_GPU_JOBS = {1: 20, 2: 8, 4: 7, 8: 8, 16: 4, 32: 2, 64: 1}
CPUS_PER_GPU = 8
_SIZES = {Amount(cpus, 0): percent for cpus, percent in _CPU_JOBS.items()} | {
    Amount(CPUS_PER_GPU * gpus, gpus): percent for gpus, percent in _GPU_JOBS.items()
}
SIZE_CLASSES = {"CPUs only": 0, "1 to 4 GPUs": 4, "8 or 16 GPUs": 16, "32 GPUs": 32, "64 GPUs": 64}
"""Each with its most GPUs."""
_MEDIAN_LENGTH, _SIGMA, _SHORTEST, _LONGEST = 10 * MINUTE, 1.5, 10.0, 12 * HOUR
_LIMITS = (15 * MINUTE, HOUR, 4 * HOUR, 12 * HOUR, 24 * HOUR)
_OVERESTIMATE = (1.1, 3.0)
"""A user multiplies the length by a factor in this range, and rounds up to a usual limit."""


@dataclass(frozen=True, slots=True, eq=False)
class Job:
    number: int
    team: str
    size: Amount
    submitted: float
    length: float
    limit: float

    @property
    def size_class(self):
        return next(name for name, most in SIZE_CLASSES.items() if self.size.gpus <= most)


def make_trace(count, load, seed):
    """Returns Poisson arrivals whose work is `load` times what the fleet's GPUs can do meanwhile.

    The fleet has CPUs and GPUs in the ratio in which the jobs ask for them on average.
    """
    rng = random.Random(seed)
    teams = rng.choices(list(_DEMAND), _DEMAND.values(), k=count)
    sizes = rng.choices(list(_SIZES), _SIZES.values(), k=count)
    drawn = (rng.lognormvariate(math.log(_MEDIAN_LENGTH), _SIGMA) for _ in range(count))
    lengths = [min(max(length, _SHORTEST), _LONGEST) for length in drawn]
    guesses = [length * rng.uniform(*_OVERESTIMATE) for length in lengths]
    limits = [next((limit for limit in _LIMITS if limit >= at), _LIMITS[-1]) for at in guesses]
    arrivals = list(accumulate(rng.expovariate(1) for _ in range(count)))
    work = sum(size.gpus * length for size, length in zip(sizes, lengths, strict=True))
    scale = work / (CAPACITY.gpus * load) / arrivals[-1]
    times = [START + arrival * scale for arrival in arrivals]
    return list(map(Job, range(count), teams, sizes, times, lengths, limits))
