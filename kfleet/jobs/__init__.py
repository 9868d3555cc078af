"""Jobs as their users see them: the state, why, logs, and submitting."""
