"""A short flag takes its value after an equals sign, as in kubectl."""

import pytest

from kfleet import main


@pytest.mark.parametrize(
    ("line", "read_as"),
    [
        ("list -o=json -l=a=b -A", "-o json -l a=b -A"),
        ("files list -n=team -oname", "list -n team -oname"),
        ("submit -e=A=1 --cmd -o=x -- run -o=y", "-e A=1 --cmd -o=x -- run -o=y"),
        ("sbatch -o=file job.sh", "-o=file job.sh"),
    ],
)
def test_only_the_verbs_own_short_flags_are_taken_apart(monkeypatch, line, read_as):
    seen = []
    monkeypatch.setattr(main, "_invoke", lambda _command, _name, words: seen.extend(words) or 0)
    assert main.run(line.split()) == 0
    assert seen == read_as.split()
