"""Runs the race's decisions against the manager and the workers."""
