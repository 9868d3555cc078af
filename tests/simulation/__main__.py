"""python -m tests.simulation --seed N | --seeds A..B"""

import argparse
import re
import sys
import time

from tests.simulation.runner import replay, run_batches

_PROGRESS_EVERY = 1000


def _seed_range(text):
    found = re.fullmatch(r"(\d+)\.\.(\d+)", text)
    if not found or int(found[1]) >= int(found[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is not a range such as 0..1000")
    return range(int(found[1]), int(found[2]))


def _run(seeds, processes):
    started, done, failed = time.monotonic(), 0, 0
    for count, failures in run_batches(seeds, processes):
        done, failed = done + count, failed + len(failures)
        for failure in failures:
            print(failure, flush=True)
        if done % _PROGRESS_EVERY == 0 or done == len(seeds):
            elapsed = time.monotonic() - started
            print(f"{done} of {len(seeds)} seeds, {failed} failed, {elapsed:.0f} s", flush=True)
    return failed


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.simulation")
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--seed", type=int, help="replay one seed and print its trace")
    what.add_argument("--seeds", type=_seed_range, metavar="A..B", help="run from A up to B - 1")
    parser.add_argument("--processes", type=int, help="by default, one for each core")
    arguments = parser.parse_args()
    if arguments.seeds:
        return 1 if _run(arguments.seeds, arguments.processes) else 0
    text, failure = replay(arguments.seed)
    print(text)
    return 1 if failure else 0


if __name__ == "__main__":
    sys.exit(main())
