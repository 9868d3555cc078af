"""The benchmarks, in the order in which they run.

Each is a module of this package whose `run()`, plain or async, returns a list of `Figure`s. The
first line of its docstring is its title.
"""

BENCHMARKS = [
    "burst",
    "topology",
    "admission",
    "sbatch",
]
