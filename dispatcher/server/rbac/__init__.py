"""The roles and admission policies that kfleet ships, as data.

`shipped_roles.py` lists what the processes and their users may do. `roles.py` lists what the
manager may do on a worker, and `remote_account.py` confines it there.
"""
