"""`kfleet manager`."""

from kfleet.process_verb import process_verb

app = process_verb("manager", "manager.main")
