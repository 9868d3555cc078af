"""What runs a batch script inside its pod: shell scripts, and a static busybox for their tools."""
