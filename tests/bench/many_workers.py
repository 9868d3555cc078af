"""The burst with 3, 10 and 100 workers: three real ones, and links to one more with no quota."""

from dispatcher.api.keys import WORKER_SELECTOR
from dispatcher.api.kinds import MULTIKUEUE_CONFIG
from kfleet.sandbox.fleet import WORKERS
from kfleet.sandbox.queues import Queues
from tests.bench.support import contestants
from tests.bench.support.figures import Figure
from tests.bench.support.load import burst
from tests.bench.support.meters import settled_writes

JOBS = 300
FLEETS = (3, 10, 100)

_WARM_UP_JOBS = 100
_FULL = "full"


async def run():
    rates, figures = {}, []
    async with contestants.kfleet() as arena:
        full = await arena.fleet.start_cluster(_FULL, "agent")
        kubeconfig = full.build_kubeconfig(token=await full.remote_token())
        await burst(arena, "warm-up", _WARM_UP_JOBS)
        manager, connected = arena.controllers["manager"], len(WORKERS)
        for size in FLEETS:
            queue = await _open_queue(arena, namespace := f"with-{size}")
            before = manager.memory_mib()
            await _connect(arena, kubeconfig, range(connected, size))
            if size > connected:
                per_worker = (manager.memory_mib() - before) / (size - connected)
                figures.append(
                    Figure(f"{size}: memory for each new worker", per_worker, "MiB", at_most=2)
                )
            connected = size
            result = await burst(arena, namespace, JOBS, queue)
            rates[size] = result.rate
            figures += [
                Figure(f"{size}: complete, each having run once", result.counted, at_least=JOBS),
                Figure("  Jobs a second", result.rate),
                Figure("  Against three workers", result.rate / rates[FLEETS[0]], at_least=0.8),
                Figure("  API writes per job", result.writes_per_job),
                Figure("  The manager's CPU per job", result.cpu_ms_per_job("manager"), "ms"),
            ]
    return figures


async def _open_queue(arena, namespace):
    """Creates a queue whose MultiKueueConfig includes every registered worker."""
    queue, queues = await arena.open_queue(namespace), Queues(arena.fleet, namespace)
    await queues.local(arena.fleet.clusters[_FULL], 0)
    everyone = {"metadata": {"annotations": {WORKER_SELECTOR: "kfleet.io/cluster"}}}
    await arena.fleet.manager.client.patch(MULTIKUEUE_CONFIG, "", queues.full_name(), everyone)
    return queue


async def _connect(arena, kubeconfig, numbers):
    names = [f"{_FULL}-{number}" for number in numbers]
    for name in names:
        await arena.fleet.register(name, kubeconfig)
    await arena.fleet.wait_until_active(*names)
    await settled_writes(arena.clusters)
