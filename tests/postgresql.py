"""A PostgreSQL server on loopback, which is fetched the first time if none is installed."""

import asyncio
import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

import psycopg

from kfleet.sandbox.programs import cache_folder, fetch_once
from kfleet.sandbox.servers.children import LOOPBACK, ReservedPort, die_with_parent
from kfleet.sandbox.waiting import eventually

# PostgreSQL refuses to run as root, and no other user can read root's cache.
_USER = "nobody" if os.geteuid() == 0 else None
_PASSWORD = "pass-for-tests"


async def _programs():
    if found := shutil.which("postgres"):
        return Path(found).resolve().parent
    folder = Path(tempfile.gettempdir()) / "kfleet-programs" if _USER else cache_folder()
    return await fetch_once(
        folder / "postgresql-16", ("postgresql 16.*",), ("initdb", "postgres"), "install PostgreSQL"
    )


class Server:
    def __init__(self, programs, folder, settings):
        self._port = ReservedPort()
        self._names = itertools.count(1)
        self._command = [programs / "postgres", "-D", folder / "data", "-k", folder]
        self._command += ["-h", LOOPBACK, "-p", str(self._port.number)]
        self._command += [f"--{name}={value}" for name, value in settings.items()]
        self._log = folder / "log"

    def url(self, database="postgres"):
        return f"postgresql://kfleet:{_PASSWORD}@{self._port.address}/{database}"

    def new_database(self):
        """Returns the URL of an empty database."""
        name = f"history_{next(self._names)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    async def start(self):
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                self._command, stdout=log, stderr=log, user=_USER, preexec_fn=die_with_parent()
            )
        await eventually(self._answers, what=f"PostgreSQL to answer; see {self._log}", timeout=60)

    async def stop(self):
        self._process.send_signal(signal.SIGQUIT)
        await asyncio.to_thread(self._process.wait)

    def _answers(self):
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True


@asynccontextmanager
async def postgresql(**settings):
    programs = await _programs()
    with tempfile.TemporaryDirectory(prefix="kfleet-postgresql-") as name:
        folder = Path(name)
        (folder / "password").write_text(_PASSWORD)
        if _USER:
            shutil.chown(folder, _USER)
        options = ["--no-sync", "--locale=C", "--encoding=UTF8", "--auth=md5", "--username=kfleet"]
        command = [programs / "initdb", *options, "--pwfile", folder / "password", folder / "data"]
        await asyncio.to_thread(
            subprocess.run, command, check=True, stdout=subprocess.DEVNULL, user=_USER, cwd=folder
        )
        server = Server(programs, folder, settings)
        await server.start()
        try:
            yield server
        finally:
            await server.stop()
