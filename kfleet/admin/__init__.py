"""What administrators do: setting a fleet up, looking after it, and its queues."""
