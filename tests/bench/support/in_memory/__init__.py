"""The real manager among stand-ins that answer at once, all on one event loop."""
