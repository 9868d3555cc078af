import json
import random
import sys
import unicodedata

import pytest
import yaml

from kfleet.cli.options import Format
from kfleet.cli.text import format_age
from kfleet.jobs.listing import job_printer
from kfleet.jobs.log_lines import LogLines
from kfleet.jobs.summary import summarize
from tests.unit.cli.objects import job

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


@pytest.mark.parametrize("seed", range(200))
def test_a_log_whose_stream_keeps_breaking_shows_each_line_once(seed):
    draw = random.Random(seed)
    stamps = sorted(
        f"2030-01-01T00:00:0{draw.randint(0, 2)}.{draw.randint(0, 2):09}Z" for _ in range(12)
    )
    lines, shown = LogLines("> "), b""
    for last in (False, False, False, True):
        # A kubelet goes by whole seconds.
        since = lines.resume()[:19]
        log = "".join(f"{at} line {n}\n" for n, at in enumerate(stamps) if at >= since).encode()
        log = log if last else log[: draw.randint(0, len(log))]
        while log:
            size = draw.randint(1, 80)
            shown += lines.feed(log[:size])
            log = log[size:]
    assert shown + lines.finish() == "".join(f"> line {n}\n" for n in range(12)).encode()


def test_a_line_with_no_end_is_passed_on_in_pieces():
    lines = LogLines("> ")
    first = lines.feed(b"2030-01-01T00:00:00.000000000Z " + b"x" * 100_000)
    assert first + lines.feed(b"y") + lines.finish() == b"> " + b"x" * 100_000 + b"y\n"
    assert len(first) > 100_000
