"""The history's tables, in SQLite or PostgreSQL. All of this blocks, so call it in a thread."""
