"""The benchmarks, in the order in which they run.

Each is a module of `tests.bench` whose `run()`, plain or async, returns a list of `Figure`s. If it
takes an argument, that is the command line's options. The first line of its docstring is its title.
"""

BENCHMARKS = ["burst", "backlog", "alone", "engine", "topology", "admission", "sbatch", "uploads"]
"""What `make bench` runs unless some are named."""
AT_SCALE = [
    "large_backlog",
    "many_workers",
    "slow_link",
    "soak",
    "forecast",
    "placement",
    "arrays",
    "array_balance",
    "transfers",
    "history",
    "streams",
]
