"""What the manager knows of each worker cluster, apart from any one job.

`members` reads which workers there are, `health` judges whether one can be used, and `fit` whether
a job fits its quotas. `credentials` checks the kubeconfigs with which they are reached.
"""
