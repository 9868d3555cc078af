"""What is stored about an array that is spread over several workers, and how to read it.

Such an array is one Indexed Job on the manager. Its tasks are handed out in chunks. Each chunk has
a Workload of its own, which the Job owns, and a remote Job on the worker that won it.

- `ledger`: the Job's condition that says whether it is spread, and lists its open chunks.
- `chunks`: a chunk's Workload and remote Job, and where each task ran.
- `index_sets`: sets of completion indexes.

`dispatcher.multicluster.arrays` writes all of this.
"""
