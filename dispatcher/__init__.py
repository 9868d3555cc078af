"""What both processes are built from."""
