import sys
from pathlib import Path

import parsl
from parsl.executors import HighThroughputExecutor
from parsl.launchers import SrunLauncher
from parsl.providers import SlurmProvider


@parsl.python_app
def square(number):
    import os

    return number * number, "SLURM_JOB_ID" in os.environ


provider = SlurmProvider(
    launcher=SrunLauncher(),
    worker_init=f"export PATH={Path(sys.executable).parent}:$PATH",
    cmd_timeout=120,
)
executor = HighThroughputExecutor(address="127.0.0.1", max_workers_per_node=1, provider=provider)
with parsl.load(parsl.Config(executors=[executor])):
    print([future.result() for future in (square(2), square(3))])
