import os
import subprocess
import sys

import pytest

from tests.reference import REPOSITORY
from tests.simulation import faults
from tests.simulation.runner import failures_in, replay, run_batches
from tests.simulation.scenario import generate, is_busy

QUICK_SHARE = range(300)


def report(failures):
    lines = [str(failure) for failure in failures[:20]]
    return "\n".join([*lines, "Replay one with: python -m tests.simulation --seed N"])


def simulate(*arguments, hash_seed="0"):
    return subprocess.run(
        [sys.executable, "-m", "tests.simulation", *arguments],
        cwd=REPOSITORY,
        env=os.environ | {"PYTHONHASHSEED": hash_seed},
        capture_output=True,
        text=True,
        check=False,
    )


def test_a_quick_share_of_the_seeds_pass():
    failures = list(failures_in(QUICK_SHARE))
    assert not failures, report(failures)


@pytest.mark.full
@pytest.mark.timeout(3 * 3600)
def test_a_hundred_thousand_seeds_pass():
    failures = [failure for _, found in run_batches(range(100_000)) for failure in found]
    assert not failures, report(failures)


def test_the_quick_share_draws_every_fault():
    drawn = {fault.name for seed in QUICK_SHARE for fault in generate(seed).faults}
    assert drawn == set(faults.FAULTS)


def test_a_seed_replays_the_same_in_another_process():
    seed = next(seed for seed in QUICK_SHARE if is_busy(seed) and generate(seed).faults)
    text, _ = replay(seed)
    assert "FAULT" in text
    assert "Placed on worker" in text
    assert simulate("--seed", str(seed), hash_seed="7").stdout == text + "\n"


def test_a_range_that_makes_no_sense_is_refused():
    ran = simulate("--seeds", "9..3")
    assert ran.returncode == 2
    assert "'9..3' is not a range" in ran.stderr
