"""`python -m tests.bench [NAME ...]`: runs benchmarks, and fails if a figure misses its target."""

import argparse
import inspect
import os
import sys
from importlib import import_module

from rich.console import Console

from kfleet.sandbox.errors import SandboxError
from kfleet.sandbox.waiting import run_until_interrupted
from tests.bench.figures import table_of
from tests.bench.registry import BENCHMARKS


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    names = parser.parse_args().names or BENCHMARKS
    if unknown := [name for name in names if name not in BENCHMARKS]:
        parser.error(f"there is no benchmark {unknown[0]}; choose from {', '.join(BENCHMARKS)}")
    console = Console()
    missed = []
    for name in names:
        module = import_module(f"tests.bench.{name}")
        title = module.__doc__.splitlines()[0]
        console.print(f"{name}, on {len(os.sched_getaffinity(0))} cores: {title}", markup=False)
        figures = module.run()
        if inspect.iscoroutine(figures):
            figures = run_until_interrupted(figures)
        console.print(table_of(figures))
        missed += [f"{name}: {figure.name}" for figure in figures if not figure.met]
    return f"Missed: {'; '.join(missed)}" if missed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except SandboxError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
