"""How wide a chunk is, and how many tasks it gets.

A chunk is what preemption takes, so the chunks of long tasks are narrow. A chunk also holds its
room until it ends, so it gets only as many tasks as it should finish soon, and fewer towards the
end of the array. Until a task has finished on its worker, it gets one task for each pod.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from dispatcher.api.arrays.ledger import Pace

CONTENDED_SECONDS = 10.0
"""For how long a chunk should run while other jobs wait."""

_USUAL_SECONDS = 30.0
_SHORTEST_SECONDS = 4.0
"""Below this, halving a chunk costs more in dispatch than it gains in balance."""
_ROUNDS_IF_CLOSABLE = 4
_SHORT_TASK = 5.0
"""A task that takes less than this many seconds loses little if it is preempted."""
_GRAIN = 16
"""A new chunk of long tasks is at most this fraction of the array's width, plus one pod."""
_TASKS_REMEMBERED = 16
_ENOUGH_TO_JUDGE = 3.0
_FASTEST_TASK = 0.01


def advance(pace: Pace, task_seconds: float, finished: int, peak: int) -> Pace:
    """Adds recent work to a worker's pace. Older work counts for less and less.

    It fades over several rounds of the array's `peak` width, as a round's tasks may end together.
    """
    fade = 0.5 ** (finished / (_TASKS_REMEMBERED + 2 * peak))
    return Pace(
        round(pace.task_seconds * fade + task_seconds, 2), round(pace.finished * fade + finished, 2)
    )


def task_time(*paces: Pace) -> float | None:
    """Estimates a task's mean time. Unfinished tasks count, so the first to end cannot mislead."""
    finished = sum(pace.finished for pace in paces)
    if not finished:
        return None
    return max(sum(pace.task_seconds for pace in paces) / finished, _FASTEST_TASK)


def width_to_ask(
    wanted: int, slots: int, workers: int, pace: Mapping[str, Pace], *, is_last_round: bool
) -> tuple[int, int]:
    """Returns the most and the fewest pods for the next chunk, of an array that has `slots`.

    A wide array lets a little room gather before it takes it. Otherwise its chunks would break up
    until each had one pod.
    """
    mean = task_time(*pace.values())
    is_short = mean is not None and mean < _SHORT_TASK
    most = wanted if is_short else min(wanted, 1 + slots // _GRAIN)
    fewest = 1 if is_last_round else slots // (_GRAIN * max(workers, 2))
    return most, max(1, min(most, fewest))


@dataclass(frozen=True, slots=True)
class Outlook:
    """The state of the whole array, on which the size of its next chunk depends."""

    unfinished: int
    slots: Mapping[str, int]
    """By worker: the tasks that can run there at once, those of the new chunk included."""
    peak: int
    """The most slots that the array has had. Room between two chunks is about to be used again."""
    pace: Mapping[str, Pace]

    def seconds_left(self, default: float) -> float:
        """Estimates when the last task would end, if the work were shared out perfectly."""
        times = {name: task_time(self.pace.get(name, Pace())) or default for name in self.slots}
        rate = sum(slots / times[name] for name, slots in self.slots.items())
        rate += max(0, self.peak - sum(self.slots.values())) / min(times.values())
        return self.unfinished / rate


def too_slow(outlook: Outlook, left: Mapping[str, int]) -> list[str]:
    """Returns the workers that would need longer for one task than the faster ones for all.

    `left` has, by worker, the unfinished tasks that it has been given.
    """
    judged = {
        name: pace for name, pace in outlook.pace.items() if pace.finished >= _ENOUGH_TO_JUDGE
    }
    times = sorted((task_time(pace) or 0.0, name) for name, pace in judged.items())
    tasks, rate = outlook.unfinished - sum(left.values()), 0.0
    for position, (mean, name) in enumerate(times):
        if rate and mean > tasks / rate + times[position - 1][0] / 4:
            return sorted(name for _, name in times[position:])
        tasks += left.get(name, 0)
        rate += outlook.slots.get(name, 0) / mean
    return []


def plan_rounds(
    outlook: Outlook, worker: str, *, is_closable: bool, is_contended: bool
) -> tuple[int, float]:
    """Returns how many tasks each of a new chunk's pods gets, and the seconds that should take."""
    mean = task_time(outlook.pace.get(worker, Pace()))
    if mean is None:
        return 1, 0.0
    if is_contended:
        longest = CONTENDED_SECONDS
    else:
        longest = max(_USUAL_SECONDS, _ROUNDS_IF_CLOSABLE * mean if is_closable else 0.0)
    left = outlook.seconds_left(mean)
    rounds = max(1, int(min(longest, max(left / 2, min(left, _SHORTEST_SECONDS))) / mean))
    return rounds, round(rounds * mean, 2)
