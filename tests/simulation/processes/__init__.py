"""The real decisions, executors and caches, wired as in production but on virtual time."""
