"""Pure: where a Workload runs."""
