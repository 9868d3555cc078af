"""A checkpoint whose writer was cut off does not replace the last good copy."""

import pytest

from dispatcher.jobframework.files.plan import Place
from dispatcher.jobframework.files.pods import CommandEnd
from manager.archive.transfer.collection import _stopped_while_writing, _was_killed_while_writing
from manager.archive.transfer.copies import Snapshot
from manager.archive.transfer.listings import Listing, Stat

LARGE = 1 << 30


def listing(time, size, changed):
    return Listing(time, {"state": Stat(0o100644, size, 1, changed, changed)})


def snapshot(size, changed):
    return Snapshot({Place("/work", "", ("state",)): listing(200, size, changed)})


@pytest.mark.parametrize(
    ("exit_code", "changed", "is_torn"), [(137, 99, True), (137, 60, False), (1, 100, False)]
)
def test_a_command_that_was_killed_just_after_a_write(exit_code, changed, is_torn):
    assert _was_killed_while_writing(CommandEnd(exit_code, 100), snapshot(5, changed)) == is_torn


@pytest.mark.parametrize(
    ("at_signal", "at_end", "is_torn"),
    [
        ((LARGE, 100), (LARGE, 100), True),
        ((LARGE, 100), (2 * LARGE, 103), False),
        ((LARGE, 40), (LARGE, 40), False),
        ((5, 100), (5, 100), False),
    ],
)
def test_a_large_write_that_stopped_with_the_signal(at_signal, at_end, is_torn):
    assert _stopped_while_writing(listing(100, *at_signal), snapshot(*at_end)) == is_torn
