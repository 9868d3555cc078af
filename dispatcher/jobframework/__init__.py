"""Pure: a job and its Workload on one cluster."""
