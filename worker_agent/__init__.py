"""The process on a worker. It queues jobs and enforces fencing. Start with `controllers`."""
