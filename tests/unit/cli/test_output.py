import json
import sys
import unicodedata

import pytest
import yaml

from kfleet.cli.jobs.table import job_printer
from kfleet.cli.options import Format
from kfleet.client.formatting import format_age
from kfleet.client.jobs.summary import summarize
from tests.unit.client.objects import job

HOSTILE = "a\x1b]0;title\x07\x9b2J\r\n\u202eb"


def printed(output, capsys):
    job_printer(output, True).print_list([summarize(job(ended="Failed", worker=HOSTILE), None)])
    return capsys.readouterr().out


@pytest.mark.parametrize("output", [None, *Format])
def test_no_control_character_of_a_job_reaches_the_terminal(output, capsys):
    text = printed(output, capsys).replace("\n", "")
    assert not [letter for letter in text if unicodedata.category(letter) in ("Cc", "Cf")]


@pytest.mark.parametrize(
    ("output", "parse"), [(Format.JSON, json.loads), (Format.YAML, yaml.safe_load)]
)
def test_documents_keep_the_text_as_it_is(output, parse, capsys):
    assert parse(printed(output, capsys))["items"][0]["worker"] == HOSTILE


def test_colour_is_only_for_a_terminal_that_wants_it(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[31mFailed\x1b[0m" in printed(None, capsys)
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in printed(None, capsys)


def test_ages_read_as_in_kubectl():
    ages = [-3, 119, 200, 1000, 3 * 3600 + 60, 40 * 3600, 50 * 3600, 9 * 86400]
    assert list(map(format_age, ages)) == [
        "0s",
        "119s",
        "3m20s",
        "16m",
        "3h1m",
        "40h",
        "2d2h",
        "9d",
    ]
