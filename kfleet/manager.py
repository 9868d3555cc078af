"""`kfleet manager`."""

from kfleet.cli.processes import process_verb

app = process_verb("manager", "manager.main")
