import pytest
import sqlalchemy as sa

from manager.archive.history.database import schema
from manager.archive.history.database.connection import Database, database_url
from tests.postgresql import postgresql
from tests.unit.manager.history.support import Books


@pytest.fixture(scope="session")
async def server():
    async with postgresql(fsync="off") as started:
        yield started


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def new_url(request, tmp_path_factory):
    """Gives the URL of an empty database each time it is called."""
    if request.param == "sqlite":
        return lambda: database_url(tmp_path_factory.mktemp("history"))
    started = request.getfixturevalue("server")
    return lambda: database_url(tmp_path_factory.getbasetemp(), started.new_database())


@pytest.fixture(scope="session")
def url(new_url):
    return new_url()


@pytest.fixture(scope="session")
def _migrated(url):
    opened = Database(url)
    opened.migrate()
    yield opened
    opened.close()


@pytest.fixture
def database(_migrated):
    with _migrated.writing() as connection:
        for table in schema.metadata.sorted_tables:
            if table is not schema.writer:
                connection.execute(sa.delete(table))
    return _migrated


@pytest.fixture
def books(database):
    return Books(database)
