"""Shows the progress of a job's tasks while a command waits for it."""

import os
import sys

from kfleet.cli.text import note, show_status
from kfleet.client.jobs.progress import Progress
from kfleet.client.jobs.summary import Summary

_WIDTH = 20
_STEPS_IN_A_LOG = 10


class ProgressDisplay:
    """Draws a bar on a terminal. Elsewhere it prints a line for each tenth of the tasks."""

    def __init__(self) -> None:
        self.is_live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._steps: dict[str, int] = {}

    def update(self, job: Summary) -> None:
        progress = job.progress
        if progress is None or job.state.has_ended:
            self.close()
            return
        workers = ", ".join(f"{name} {count}" for name, count in progress.running_on.items())
        text = progress.describe() + (f" ({workers})" if workers else "")
        if self.is_live:
            show_status(f"[{_bar(progress)}] {text}")
            return
        counts = progress.counts()
        ended = progress.total - counts["running"] - counts["waiting"]
        if (step := ended * _STEPS_IN_A_LOG // max(progress.total, 1)) > self._steps.get(
            job.name, 0
        ):
            self._steps[job.name] = step
            note(f"{job.name}: {text}")

    def close(self) -> None:
        if self.is_live:
            show_status("")


def _bar(progress: Progress) -> str:
    counts, bar, so_far = progress.counts(), "", 0
    for name, mark in (("done", "#"), ("failed", "x"), ("cancelled", "-"), ("running", ">")):
        so_far += counts[name]
        bar = bar.ljust(so_far * _WIDTH // max(progress.total, 1), mark)
    return bar.ljust(_WIDTH, ".")
