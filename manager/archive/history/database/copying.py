"""Copies the whole history from one database to another, of either sort."""

import sqlalchemy as sa

from manager.archive.history.database import schema
from manager.archive.history.database.connection import Database

_ROWS_AT_ONCE = 2000


def copy_history(source: Database, target: Database) -> int:
    """Replaces the target's rows by the source's of one moment. Returns the number of jobs."""
    with source.reading() as reading, target.writing() as writing:
        for table in schema.metadata.sorted_tables:
            if table is schema.writer:
                continue
            writing.execute(sa.delete(table))
            found = reading.execute(sa.select(table).execution_options(yield_per=_ROWS_AT_ONCE))
            for rows in found.mappings().partitions():
                writing.execute(sa.insert(table), list(map(dict, rows)))
        for table in () if target.is_sqlite else (schema.jobs, schema.attempts):
            highest = sa.select(sa.func.max(table.c.id)).scalar_subquery()
            writing.execute(sa.select(sa.func.setval(f"{table.name}_id_seq", highest)))
        return writing.execute(sa.select(sa.func.count()).select_from(schema.jobs)).scalar_one()


def count_only_in(database: Database, other: Database) -> int:
    """How many deleted jobs have a record in `database`, and none in `other`."""
    jobs, count = schema.jobs, 0
    deleted = sa.select(jobs.c.uid).where(jobs.c.gone).execution_options(yield_per=_ROWS_AT_ONCE)
    with database.reading() as here, other.reading() as there:
        for uids in here.scalars(deleted).partitions():
            known = sa.select(sa.func.count()).where(jobs.c.uid.in_(uids))
            count += len(uids) - there.execute(known).scalar_one()
    return count
