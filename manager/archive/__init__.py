"""The `kfleet archive` process, which keeps what must outlast a job's objects.

Start with `main.py`, which lists the features. Each is a `setup` function that is given the
`Archive` of `context.py`, and adds routes and tasks to it. `store/` keeps the files, and `files.py`
serves them to users. `replica.py` runs the process.

Only the replica that holds the Lease serves, runs tasks and writes. The others wait to take over.
So locks within the process are enough to keep garbage collection and writers apart.
"""
