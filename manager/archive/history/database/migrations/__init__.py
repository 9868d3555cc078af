"""Alembic's scripts. `connection.Database.migrate` runs them."""
