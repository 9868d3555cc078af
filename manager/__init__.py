"""The process on the management cluster."""
