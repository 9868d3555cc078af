"""A job that is warned of its time limit, saves its state and is requeued, and an array."""

import os
import time

import submitit


class Training:
    def __init__(self):
        self.is_resumed = False

    def __call__(self):
        print("an epoch", flush=True)
        while not self.is_resumed:
            time.sleep(0.2)
        return f"restart {os.environ['SLURM_RESTART_COUNT']}"

    def checkpoint(self):
        resumed = Training()
        resumed.is_resumed = True
        return submitit.helpers.DelayedSubmission(resumed)


executor = submitit.AutoExecutor("logs", cluster="slurm")
executor.update_parameters(timeout_min=1, slurm_signal_delay_s=30)
training = executor.submit(Training())
executor.update_parameters(timeout_min=5)
powers = executor.map_array(pow, [2, 3], [2, 2])
print([job.result() for job in (*powers, training)], training.stdout().count("an epoch"))
