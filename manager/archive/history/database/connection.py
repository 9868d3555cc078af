"""Opens the database, brings its schema up to date, and gives out transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection
from sqlalchemy.exc import ArgumentError, DataError, DBAPIError, IntegrityError

from manager.archive.history.database import schema

URL_VARIABLE = "KFLEET_DATABASE_URL"
FILE_NAME = "history.sqlite"

_MIGRATIONS = Path(__file__).with_name("migrations")
_SQLITE_PRAGMAS = (
    "journal_mode = WAL",
    # The manager lets a Workload go once a commit returns, so each must reach the disk.
    "synchronous = FULL",
    "case_sensitive_like = ON",
    "cache_size = -65536",
)
_TAKE_TURN = sa.update(schema.writer).values(turn=schema.writer.c.turn + 1)


class DatabaseError(Exception):
    """The database cannot be used. The message names the cause, and holds no password."""


def database_url(folder: Path, text: str = "") -> URL:
    """PostgreSQL at the URL in `text`, or else SQLite in the folder."""
    if not text.strip():
        return URL.create("sqlite", database=str(folder / FILE_NAME))
    problem = f"{URL_VARIABLE} must be like postgresql://USER:PASSWORD@HOST:5432/DATABASE"
    try:
        url = sa.make_url(text.strip())
    except (ArgumentError, ValueError):
        raise DatabaseError(problem) from None
    if url.get_backend_name() not in ("postgres", "postgresql"):
        raise DatabaseError(problem)
    return url.set(drivername="postgresql+psycopg")


class Database:
    """Any thread may use it. A failure of the database itself raises `DatabaseError`."""

    def __init__(self, url: URL) -> None:
        self.is_sqlite = url.get_backend_name() == "sqlite"
        timeout = {"timeout": 30} if self.is_sqlite else {"connect_timeout": 10}
        self._engine = sa.create_engine(
            url, connect_args=timeout, pool_pre_ping=not self.is_sqlite, hide_parameters=True
        )
        if self.is_sqlite:
            sa.event.listen(self._engine, "connect", _set_up_sqlite)
            sa.event.listen(self._engine, "begin", _begin_sqlite)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A transaction whose queries all see the database as it was at one moment."""
        with _translating_errors(), self._engine.connect() as connection:
            if not self.is_sqlite:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction beside which no other writes, not even that of a former leader."""
        with _translating_errors(), self._engine.begin() as connection:
            connection.execute(_TAKE_TURN)
            yield connection

    def migrate(self) -> None:
        """Creates or upgrades the tables, completely or not at all."""
        config = Config()
        config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        with _translating_errors(), self._engine.begin() as connection:
            version = MigrationContext.configure(connection).get_current_revision()
            if version and version not in known:
                raise DatabaseError(
                    f"the history has schema version {version}, which a later kfleet wrote. "
                    "Run that release, or restore a backup that this one made"
                )
            config.attributes["connection"] = connection
            command.upgrade(config, "head")


def _set_up_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    # Python's driver begins a transaction only before a change of rows, unless this stops it.
    connection.isolation_level = None
    for pragma in _SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    connection.exec_driver_sql("BEGIN")


@contextmanager
def _translating_errors() -> Iterator[None]:
    try:
        yield
    except (DataError, IntegrityError):
        raise  # The fault is in one row, and the database works.
    except DBAPIError as error:
        cause = str(error.orig).partition("\n")[0]
        raise DatabaseError(f"the history's database has failed: {cause}") from error
