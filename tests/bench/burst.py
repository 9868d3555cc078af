"""A burst of 300 instant Jobs, then single Jobs on an idle fleet: kfleet, Kueue and the floor."""

import statistics
from collections import Counter, defaultdict

from kfleet.sandbox.fleet import WORKERS
from tests.bench.support import contestants
from tests.bench.support.chart import Panel, draw
from tests.bench.support.figures import Figure, print_run
from tests.bench.support.load import burst, one_at_a_time, percentile

JOBS = 300

_WARM_UP_JOBS = 60
_SINGLE_JOBS = 20
_FLOOR, _OURS = "the floor", "kfleet"

_RATE = "Jobs a second", "jobs/s"
_SHARE = "Share of the floor", ""
_WRITES = "API writes per job, all clusters", ""
_CPU = "Controller CPU per job, four processes", "ms"
_START = "Submit to start, idle fleet, median", "ms"
_FINISH = "A finish seen on the manager, 95th percentile", "ms"
_MEMORY = "The manager's peak memory", "MiB"
_COUNTED = "Jobs complete, each having run once", ""


async def run(options):
    systems = contestants.with_the_peer(
        {
            _FLOOR: contestants.floor,
            _OURS: contestants.kfleet,
            "kfleet, full race": contestants.kfleet_in_a_full_race,
        },
        options,
    )
    rows, writes = defaultdict(lambda: defaultdict(list)), Counter()
    for _ in range(options.runs):
        for name, start in systems.items():
            async with start() as arena:
                result, measured = await _measure(arena)
            print_run(name, measured)
            for row, value in measured.items():
                rows[row][name].append(value)
            if name != _FLOOR:
                rows[_SHARE][name].append(result.rate / rows[_RATE][_FLOOR][-1])
            if name == _OURS:
                writes += result.writes
    if options.chart:
        options.chart.write_text(
            draw(Panel(*row, rows[row]) for row in (_RATE, _WRITES, _CPU, _START))
        )
    return [
        *_figures(rows, contestants.peer_name(options)),
        *_kinds_of_write(writes, JOBS * options.runs),
    ]


async def _measure(arena):
    await burst(arena, "warm-up", _WARM_UP_JOBS)
    result = await burst(arena, "burst", JOBS)
    measured = {
        _COUNTED: result.counted,
        _RATE: result.rate,
        _WRITES: result.writes_per_job,
        ("Kubernetes' CPU per job", "ms"): result.cpu_ms_per_job(
            "kube-apiserver", "etcd", "kube-controller-manager"
        ),
    }
    if arena.controllers:
        delays = await one_at_a_time(arena, "single", _SINGLE_JOBS)
        measured |= {
            _CPU: result.cpu_ms_per_job("manager", "agents"),
            ("The manager's part of that", "ms"): result.cpu_ms_per_job("manager"),
            _MEMORY: arena.controllers["manager"].memory_mib(peak=True),
            _START: 1000 * statistics.median(delays.to_start),
            _FINISH: 1000 * percentile(delays.to_show_finish, 95),
        }
    return result, measured


def _figures(rows, peer):
    targets = {
        _SHARE: {"at_least": 0.20},
        _WRITES: {"at_most": 40},
        _FINISH: {"at_most": 150},
        _MEMORY: {"at_most": 150},
    }
    for row in (_CPU, _START):
        if peer in rows[row]:
            targets[row] = {"at_most": statistics.median(rows[row][peer]) / 2}
    for row, by_system in rows.items():
        title, unit = row
        for name, values in by_system.items():
            if row is _COUNTED and name != peer:
                yield Figure(f"{title}, fewest: {name}", min(values), at_least=JOBS)
            else:
                target = targets.get(row, {}) if name == _OURS else {}
                yield Figure.of_runs(f"{title}: {name}", values, unit, **target)


def _kinds_of_write(writes, jobs):
    shares = Counter()
    for (cluster, verb, resource, code), count in writes.items():
        side = "workers" if cluster in WORKERS else "manager"
        refused = "" if code.startswith("2") else f", refused with {code}"
        shares[f"kfleet's writes, {side}: {verb} {resource}{refused}"] += count / jobs
    return [Figure(name, share) for name, share in sorted(shares.items()) if share >= 0.1]
