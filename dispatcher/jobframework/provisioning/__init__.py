"""The admission check that asks the cluster autoscaler for nodes before a job starts."""
