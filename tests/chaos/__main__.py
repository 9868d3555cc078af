import argparse
import sys

from rich.console import Console

from kfleet.sandbox.waiting import run_until_interrupted
from tests.bench.support.figures import table_of
from tests.chaos.run import ChaosFailedError, run_seed


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos")
    parser.add_argument("seeds", nargs="*", type=int, default=[1, 2, 3])
    parser.add_argument("--jobs", type=int, default=1000)
    arguments = parser.parse_args()
    passed = True
    for seed in arguments.seeds:
        print(f"Seed {seed}: {arguments.jobs} Jobs", flush=True)
        try:
            figures = run_until_interrupted(run_seed(seed, arguments.jobs))
        except ChaosFailedError as problems:
            print(problems, flush=True)
            passed = False
        else:
            Console().print(table_of(figures))
            passed &= all(figure.met for figure in figures)
    print("Passed" if passed else "FAILED")
    return not passed


sys.exit(main())
