"""What a job needs besides its pods: see docs/users/propagation.md.

`packing` fixes the content on the manager before the first race. `outfit` wraps the two creates on
a worker, of the Workload copy and of the job, in the reads and writes that must come first.
"""
