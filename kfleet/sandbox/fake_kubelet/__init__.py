"""A fake kubelet, which reports pods as running and finished without running any container.

Start with `kubelet.py`. `pod_script.py` says how a fake pod behaves, and `history.py` records every
pod that ran. With `--run-commands`, `local_pod.py` runs a pod's commands as local processes.
"""
