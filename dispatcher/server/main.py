"""Runs the manager, the agent or the archive, from its command line until a signal stops it."""

import asyncio
import contextlib
import signal
import sys
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

import structlog

from dispatcher.api.config import Configuration, ConfigurationError, parse_configuration
from dispatcher.api.config.parse import MAX_BYTES
from dispatcher.api.conversion import convert
from dispatcher.controller.cluster import Cluster
from dispatcher.controller.election import LeadershipLostError
from dispatcher.integrations.registry import BUILT_IN_KINDS
from dispatcher.kube.connect import KubeconfigError, connect
from dispatcher.kube.errors import ApiError
from dispatcher.server.errors import FatalError, LoggedError
from dispatcher.server.logs import configure_logs, log_denial
from dispatcher.server.options import Options
from dispatcher.server.process import Process
from dispatcher.server.replica import Replica, replica_identity

log = structlog.get_logger()

Setup = Callable[[Process], None]
Serve = Callable[[Process], Awaitable[None]]


def run_process(options: Options, setup: Setup) -> None:
    """Runs the process that `setup` wires. Returns once a signal has stopped it."""

    async def run(process: Process) -> None:
        process.add_conversion(convert)
        setup(process)
        await Replica(process, options).run()

    run_until_signalled(options, run)


def run_until_signalled(options: Options, run: Serve) -> None:
    """Reads the configuration, connects, and passes the bare process to `run`."""
    configuration, warnings = load_configuration(options.config)
    configure_logs(configuration.kfleet.log_level)
    for warning in warnings:
        log.warning(warning, file=str(options.config))
    try:
        with asyncio.Runner(loop_factory=_new_event_loop) as runner:
            runner.run(_until_signalled(options, configuration, run))
    except (FatalError, KubeconfigError, LeadershipLostError, ApiError) as error:
        log.error(str(error))
        raise LoggedError from error
    except Exception as error:
        log.exception("crashed")
        raise LoggedError from error
    log.info("stopped")


def load_configuration(path: Path | None) -> tuple[Configuration, list[str]]:
    if path is None:
        return Configuration(), []
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        return parse_configuration(data, frameworks=[kind.framework for kind in BUILT_IN_KINDS])
    except OSError as error:
        raise FatalError(f"cannot read the configuration {path}: {error.strerror}") from None
    except ConfigurationError as error:
        raise FatalError(f"{path}: {error}") from None


def _new_event_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":
        return asyncio.new_event_loop()
    import uvloop

    return uvloop.new_event_loop()


async def _until_signalled(options: Options, configuration: Configuration, run: Serve) -> None:
    work = asyncio.create_task(_serve(options, configuration, run), name=options.role)
    signalled = asyncio.Event()

    def stop(number: signal.Signals) -> None:
        # A second signal must not cut the release of the Lease short. Stopping is bounded anyway.
        if not signalled.is_set():
            signalled.set()
            log.info("stopping", signal=number.name)
            work.cancel()

    with contextlib.suppress(NotImplementedError):
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stop, number)
    with contextlib.suppress(asyncio.CancelledError):
        await work


async def _serve(options: Options, configuration: Configuration, run: Serve) -> None:
    async with await connect(options.kubeconfig) as client:
        client.on_denied = partial(log_denial, set())
        identity = replica_identity(options.listen)
        log.info("starting", role=options.role, identity=identity, listen=str(options.listen))
        process = Process(Cluster(client), configuration, options.role, identity, options.admission)
        await run(process)
