"""The `kfleet` command."""
