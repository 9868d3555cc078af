"""Pure: who gets quota."""
