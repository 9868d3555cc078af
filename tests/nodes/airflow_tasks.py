"""Runs one of Airflow's operators as a task does, in Airflow's venv, and prints its result."""

import json
import logging
import sys
from types import SimpleNamespace

from airflow.providers.cncf.kubernetes.operators.job import KubernetesJobOperator
from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
from airflow.providers.cncf.kubernetes.utils.xcom_sidecar import PodDefaults
from kubernetes.client import V1ResourceRequirements

SCRIPT = """echo "the answer is $((6 * 7))"; echo '{"answer": 42}' >/airflow/xcom/return.json"""
# Airflow finds its sidecar's shell with pgrep, which Debian's busybox lacks. It is process 1.
PGREP = "echo 'echo 1' >/bin/pgrep; chmod +x /bin/pgrep"


def main(operator, namespace, queue):
    logging.basicConfig(level=logging.INFO, stream=sys.stdout, force=True)
    PodDefaults.SIDECAR_CONTAINER.command = ["sh", "-c", f"{PGREP}; {PodDefaults.XCOM_CMD}"]
    common = {
        "task_id": operator,
        "name": operator,
        "namespace": namespace,
        "image": "busybox",
        "cmds": ["sh", "-c", SCRIPT],
        "container_resources": V1ResourceRequirements(requests={"cpu": "50m", "memory": "32Mi"}),
        "do_xcom_push": True,
    }
    if operator == "pod":
        task = KubernetesPodOperator(labels={"kueue.x-k8s.io/queue-name": queue}, **common)
    else:
        task = KubernetesJobOperator(
            annotations={"kfleet.io/mirror-pods": "true"},
            wait_until_job_complete=True,
            parallelism=1,
            job_poll_interval=1,
            discover_pods_retry_number=100_000,
            **common,
        )
    instance = SimpleNamespace(
        dag_id="fleet",
        task_id=operator,
        run_id="first",
        map_index=-1,
        try_number=1,
        max_tries=0,
        xcom_push=lambda key, value: None,
    )
    context = {
        "ti": instance,
        "task_instance": instance,
        "run_id": "first",
        "dag": None,
        "task": task,
    }
    print("result:", json.dumps(task.execute(context)))


if __name__ == "__main__":
    main(*sys.argv[1:])
