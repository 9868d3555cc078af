"""What both processes are built from."""

__version__ = "0.2.0"
