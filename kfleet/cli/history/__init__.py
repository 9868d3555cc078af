"""`kfleet history` and `kfleet usage`."""
