"""A deterministic simulation of a manager and its workers; see docs/internals/simulation.md."""
