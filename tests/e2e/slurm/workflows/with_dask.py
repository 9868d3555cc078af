import os

from dask_jobqueue import SLURMCluster
from distributed import Client


def square(number):
    return number * number, "SLURM_JOB_ID" in os.environ


if __name__ == "__main__":
    scheduler = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    worker = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with (
        SLURMCluster(
            cores=1, memory="1GiB", scheduler_options=scheduler, worker_extra_args=worker
        ) as cluster,
        Client(cluster) as client,
    ):
        cluster.scale(jobs=1)
        print(client.gather(client.map(square, [2, 3])))
