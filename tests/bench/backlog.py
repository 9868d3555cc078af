"""5,000 waiting Jobs on one cluster: kfleet and Kueue."""

import statistics
from collections import defaultdict

from tests.bench import contestants
from tests.bench.figures import Figure
from tests.bench.waiting_jobs import backlog_of

JOBS = 5000


async def run(options):
    systems = contestants.with_the_peer({"kfleet": contestants.kfleet})
    rows = defaultdict(lambda: defaultdict(list))
    for _ in range(options.runs):
        for name, contestant in systems.items():
            async with backlog_of(contestant) as backlog:
                filling = await backlog.fill(JOBS)
                rows["Until each has its Workload and a reason", "s"][name].append(filling)
                rows["Peak memory", "MiB"][name].append(backlog.controller.memory_mib(peak=True))
                restart = await backlog.restart()
                rows["From a restart to the next admission", "s"][name].append(restart)
    figures = []
    for (title, unit), by_system in rows.items():
        peer = statistics.median(by_system["Kueue"]) if "Kueue" in by_system else None
        for name, values in by_system.items():
            target = peer if name == "kfleet" else None
            figures.append(Figure.of_runs(f"{title}: {name}", values, unit, at_most=target))
    return figures
