"""5,000 waiting Jobs on one cluster: kfleet and Kueue."""

import statistics
from collections import defaultdict

from tests.bench.support import contestants
from tests.bench.support.figures import Figure, print_run
from tests.bench.support.waiting_jobs import backlog_of

JOBS = 5000


async def run(options):
    systems = contestants.with_the_peer({"kfleet": contestants.kfleet}, options)
    rows = defaultdict(lambda: defaultdict(list))
    for _ in range(options.runs):
        for name, contestant in systems.items():
            async with backlog_of(contestant) as backlog:
                measured = {
                    ("Until each has its Workload and a reason", "s"): await backlog.fill(JOBS),
                    ("Peak memory", "MiB"): backlog.controller.memory_mib(peak=True),
                    ("From a restart to the next admission", "s"): await backlog.restart(),
                }
            print_run(name, measured)
            for row, value in measured.items():
                rows[row][name].append(value)
    figures = []
    for (title, unit), by_system in rows.items():
        theirs = by_system.get(contestants.peer_name(options))
        peer = statistics.median(theirs) if theirs else None
        for name, values in by_system.items():
            target = peer if name == "kfleet" else None
            figures.append(Figure.of_runs(f"{title}: {name}", values, unit, at_most=target))
    return figures
