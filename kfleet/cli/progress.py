"""A progress bar for transfers, on standard error if that is a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_QUIET_SECONDS = 0.3


@contextmanager
def progress_bar(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yields a function that counts bytes. The bar appears only once the work proves slow."""
    appears_at, is_terminal = time.monotonic() + _QUIET_SECONDS, sys.stderr.isatty()
    done = 0
    show: Callable[[int], None] | None = None
    with ExitStack() as stack:

        def advance(size: int) -> None:
            nonlocal done, show
            done += size
            if show is None and is_terminal and done < total and time.monotonic() > appears_at:
                show = stack.enter_context(_bar(title, total, done))
            if show:
                show(done)

        yield advance


@contextmanager
def _bar(title: str, total: int, done: int) -> Iterator[Callable[[int], None]]:
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn(title),
        progress.BarColumn(),
        progress.DownloadColumn(binary_units=True),
        progress.TransferSpeedColumn(),
        progress.TimeRemainingColumn(),
    )
    console = Console(file=sys.stderr)
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=total, completed=done)
        yield lambda completed: bar.update(task, completed=completed)
