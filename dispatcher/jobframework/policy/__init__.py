"""What a namespace's policy adds to its jobs, and what it refuses, when they are submitted."""
