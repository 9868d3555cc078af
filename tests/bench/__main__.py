"""`python -m tests.bench [NAME ...]`: runs benchmarks, and fails if a figure misses its target."""

import argparse
import inspect
import os
import sys
from importlib import import_module
from pathlib import Path

from rich.console import Console

from kfleet.sandbox.errors import SandboxError
from kfleet.sandbox.waiting import run_until_interrupted
from tests.bench.support.figures import table_of
from tests.bench.support.registry import AT_SCALE, BENCHMARKS


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.bench", description=__doc__)
    known = [*BENCHMARKS, *AT_SCALE]
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    parser.add_argument("--scale", action="store_true", help=f"run {', '.join(AT_SCALE)}")
    parser.add_argument("--runs", type=int, default=3, help="of each system in a comparison")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the burst there, as SVG")
    parser.add_argument(
        "--uncapped", action="store_true", help="say that Kueue's cap on requests has been lifted"
    )
    options = parser.parse_args()
    names = options.names or (AT_SCALE if options.scale else BENCHMARKS)
    if unknown := [name for name in names if name not in known]:
        parser.error(f"there is no benchmark {unknown[0]}; choose from {', '.join(known)}")
    if options.runs < 1:
        parser.error("--runs must be 1 or more")
    if options.chart and not options.chart.parent.is_dir():
        parser.error(f"--chart: there is no folder {options.chart.parent}")
    console = Console()
    missed = []
    for name in names:
        module = import_module(f"tests.bench.{name}")
        title = module.__doc__.splitlines()[0]
        console.print(f"{name}, on {len(os.sched_getaffinity(0))} cores: {title}", markup=False)
        figures = module.run(*[options][: len(inspect.signature(module.run).parameters)])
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
