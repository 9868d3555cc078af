"""The process on a worker: queueing plus the fence."""
