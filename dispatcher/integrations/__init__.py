"""Pure: one module per job kind."""
