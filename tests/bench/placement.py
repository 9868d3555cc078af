"""Replays 20,000 jobs through kfleet, release 0.1.0 and a scheduler that sees all workers at once.

Time is simulated, so the figures do not depend on the machine. `support/replay/` has the trace, the
model of the race and the scheduler to compare with.
"""

from dataclasses import replace

from tests.bench.support.figures import Figure, print_run
from tests.bench.support.replay.all_seeing import replay_all_seeing
from tests.bench.support.replay.engines import released
from tests.bench.support.replay.fleet import replay_fleet
from tests.bench.support.replay.history import percentile
from tests.bench.support.replay.trace import MINUTE, QUOTAS, make_trace

JOBS, LOADS, SEED = 20_000, (0.9, 1.2), 1
LEAST_USE = 95
"""In percent of the all-seeing scheduler's."""
LEAST_SERVED = 50
"""A size class is starved if fewer of its jobs start, in percent of the all-seeing scheduler's."""
KFLEET, RELEASE, ALL_SEEING = "kfleet", "0.1.0", "All-seeing"


def replay_all(trace):
    """Yields each system's name and history. A clone without the release's commit lacks that."""
    yield ALL_SEEING, replay_all_seeing(trace)
    if release := released():
        yield RELEASE, replay_fleet(trace, release)
    yield KFLEET, replay_fleet(trace)


def describe(history):
    """Returns the figures of one replay, by title and unit."""
    measured = {}
    for title, useful in (("occupied", False), ("useful", True)):
        use = history.use(useful=useful)
        measured[f"GPUs {title}", "%"] = use.gpus * 100
        measured[f"CPUs {title}", "%"] = use.cpus * 100
    lost, served = history.lost_hours(), history.served()
    measured["Lost to preemption", "GPU hours"] = lost.gpus
    measured["Lost to preemption", "CPU hours"] = lost.cpus
    measured["Victims", ""] = len(history.victims)
    measured["Victims in vain", ""] = history.victims_in_vain()
    for name, waits in history.waits().items():
        measured[f"{name}: median wait", "min"] = percentile(waits, 50) / MINUTE
        measured[f"{name}: 95th percentile", "min"] = percentile(waits, 95) / MINUTE
        measured[f"{name}: started by the last arrival", "%"] = served[name] * 100
    for team in QUOTAS:
        measured[f"Team {team}: short of its share", "%"] = history.shortfall(team) * 100
    if errors := history.estimate_errors():
        sizes = [abs(error) / MINUTE for error in errors]
        measured["Start estimates", ""] = len(errors)
        measured["Answers without a time", ""] = len(history.estimates) - len(errors)
        measured["Estimate's error, median", "min"] = percentile(sizes, 50)
        measured["Estimate's error, 95th percentile", "min"] = percentile(sizes, 95)
        late = sum(error > MINUTE for error in errors)
        measured["Started over a minute after the estimate", "%"] = late / len(errors) * 100
    return measured


def compare(histories):
    """Returns the figures that have a target."""
    ours, best = histories[KFLEET], histories[ALL_SEEING]
    figures = [
        Figure("Jobs that never finished", ours.unfinished(), at_most=0),
        Figure("Victims in vain", ours.victims_in_vain(), at_most=0),
    ]
    for title, useful in (("occupied", False), ("useful", True)):
        uses = zip(("CPUs", "GPUs"), ours.use(useful=useful), best.use(useful=useful), strict=True)
        figures += [
            Figure(f"{resource} {title}, against all-seeing", own / other * 100, "%", LEAST_USE)
            for resource, own, other in uses
        ]
    served = ours.served()
    worst = min(served[name] / other for name, other in best.served().items() if other)
    title = "Worst served size class, against all-seeing"
    return [*figures, Figure(title, worst * 100, "%", LEAST_SERVED)]


def run():
    figures = []
    for load in LOADS:
        histories = {}
        for system, history in replay_all(make_trace(JOBS, load, SEED)):
            histories[system] = history
            print_run(f"{system} at {load:.0%} load", describe(history))
        figures += [
            replace(figure, name=f"{load:.0%} load: {figure.name}") for figure in compare(histories)
        ]
    return figures
