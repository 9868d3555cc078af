"""The process on the management cluster. Start with `controllers`, which lists what it runs."""
