"""What runs in a job's pods to move its files: `files.sh`, and the command that installs it."""
