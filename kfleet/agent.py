"""`kfleet agent`."""

from kfleet.process_verb import process_verb

app = process_verb("agent", "worker_agent.main")
