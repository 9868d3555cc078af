"""`kfleet agent`."""

from kfleet.cli.processes import process_verb

app = process_verb("agent", "worker_agent.main")
