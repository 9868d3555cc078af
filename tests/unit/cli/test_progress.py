import io
import re

import pytest

from kfleet.cli import progress


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_slow_transfer_shows_a_bar_only_on_a_terminal(monkeypatch, is_terminal):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr("sys.stderr", screen)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_QUIET_SECONDS", -1)
    with progress.progress_bar("Uploading", 8 << 20) as advance:
        advance(2 << 20)
        advance(2 << 20)
    shown = screen.getvalue()
    assert re.search(r"Uploading.*4\.0/8\.0 MiB", shown) if is_terminal else not shown
