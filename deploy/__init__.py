"""What installs kfleet. Only `generate` is Python."""
