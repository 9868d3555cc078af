import sys

import pytest

from kfleet.slurm.formats import Field, FormatColumn

NAMES = ["sweep-learning-rate-2", "sweep-learning-rate-10"]


@pytest.mark.parametrize(("is_terminal", "shown"), [(True, NAMES), (False, ["sweep-le"] * 2)])
def test_names_are_whole_on_a_terminal_and_have_slurms_width_in_a_pipe(
    monkeypatch, is_terminal, shown
):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    cell = FormatColumn(Field("j", "Name", "NAME", str), 8).widened(NAMES)
    assert [cell.fit(name).strip() for name in NAMES] == shown
