"""Runs seeds, one at a time or over all cores."""

import gc
import multiprocessing
import os
import traceback
from dataclasses import dataclass
from pprint import pformat

from structlog.testing import capture_logs

from tests.simulation.invariants import BrokenPromiseError
from tests.simulation.scenario import generate
from tests.simulation.world import World

_BATCH = 250
_EXPECTED_LOGS = (
    "a write failed",
    "cannot renew the heartbeat",
    "worker was restored from a backup",
)


@dataclass(frozen=True)
class Failure:
    seed: int
    invariant: str
    detail: str

    def __str__(self):
        return f"seed {self.seed}: {self.detail}"


def play(seed, scenario=None, *, tracing=False):
    """Returns the world at its end, and the failure if there was one."""
    world = World(scenario or generate(seed), seed, tracing=tracing)
    try:
        with capture_logs() as logs:
            world.play()
        unexpected = [entry for entry in logs if entry["event"] not in _EXPECTED_LOGS]
        assert not unexpected, unexpected
    except BrokenPromiseError as broken:
        return world, Failure(seed, broken.invariant, str(broken))
    except Exception:
        return world, Failure(seed, "no crash", traceback.format_exc(limit=-3))
    finally:
        world.stop()
    return world, None


def replay(seed, scenario=None):
    """The readable trace of one seed, and its failure if it has one."""
    world, failure = play(seed, scenario, tracing=True)
    verdict = f"FAILED at {world.loop.now:.3f}: {failure.detail}" if failure else "passed"
    return "\n".join([pformat(world.scenario, width=120), *world.loop.trace, verdict]), failure


def failures_in(seeds, scenario=None):
    for seed in seeds:
        if failure := play(seed, scenario)[1]:
            yield failure


def run_batches(seeds, processes=None):
    """Yields each batch's size and failures."""
    batches = [seeds[start : start + _BATCH] for start in range(0, len(seeds), _BATCH)]
    with multiprocessing.get_context("spawn").Pool(processes or os.cpu_count(), _tune) as pool:
        yield from pool.imap(_run_batch, batches)


def _tune():
    # A world is garbage only at its end, so that is when to collect.
    gc.freeze()
    gc.disable()


def _run_batch(seeds):
    failures = []
    for seed in seeds:
        failures += failures_in([seed])
        # The whole world is in the youngest generation, as nothing was collected while it ran.
        gc.collect(0)
    gc.collect()
    return len(seeds), failures
