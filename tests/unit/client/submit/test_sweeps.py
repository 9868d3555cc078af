import asyncio
import sys
import time

import pytest

from dispatcher.api import keys
from kfleet.client.errors import KfleetError
from kfleet.client.submit.build import build_job
from kfleet.client.submit.options import PodOptions
from kfleet.client.submit.request import draft_sweep
from kfleet.client.submit.sweep import count_tasks, parse_each, parse_table
from tests.unit.slurm.support import local_pods


@pytest.mark.parametrize(
    ("listed", "values"),
    [
        ("0.1,0.01", ["0.1", "0.01"]),
        ("1..3,7", ["1", "2", "3", "7"]),
        ("10..0..5", ["10", "5", "0"]),
        ("08..10", ["08", "09", "10"]),
        ("a\\,b,../c", ["a,b", "../c"]),
    ],
)
def test_each_lists_values_and_ranges(listed, values):
    assert [row[0] for row in parse_each(f"x={listed}").rows] == values


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["x"], "takes NAME="),
        (["a-b=1"], "takes NAME="),
        (["x=0.1..0.5"], "whole numbers"),
        (["x=1..99999999999"], "the limit is 20000"),
        (["x=1..200", "y=1..200"], "40000 tasks"),
        (["x=1", "x=2"], "given twice"),
    ],
)
def test_a_bad_sweep_is_refused(texts, message):
    with pytest.raises(KfleetError, match=message):
        count_tasks([parse_each(text) for text in texts])


@pytest.mark.parametrize(
    "saved",
    [
        "lr,note\n0.1,é; b\n2,\n".encode(),
        '\ufefflr;note\r\n0.1;"é; b"\r\n;\r\n\r\n2;\r\n'.encode(),
        "lr\tnote\r\n0.1\té; b\r\n2\t".encode("utf-16"),
        'sep=;\n;;;\n;lr;note;\n; 0.1 ;"é; b";\n;2;;\n'.encode(),
    ],
)
def test_a_table_reads_the_same_however_a_spreadsheet_saved_it(saved):
    axis = parse_table(saved, "runs.csv")
    assert (axis.names, axis.rows) == (("lr", "note"), (("0.1", "é; b"), ("2", "")))


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (b"a,b\n1,2\n\n1,2,3\n", "line 4: it has 3 values"),
        (b"a,b\n1\n", "line 2: it has 1 values"),
        (b"learning rate,b\n1,2\n", 'line 1: "learning rate" in column 1'),
        (b"Runs,\na,b\n1,2\n", 'line 1: "" in column 2'),
        (b'a,b\n1,"2\n', "line 2"),
        (b"a,b\n", "a row for each task"),
        (b"a\n\xe9\n", "CSV UTF-8"),
    ],
)
def test_a_table_that_could_be_misread_is_refused_with_its_line(saved, message):
    with pytest.raises(KfleetError, match=f"^runs.csv.*{message}"):
        parse_table(saved, "runs.csv")


def test_a_decimal_comma_is_not_passed_on_in_silence():
    assert 'line 2: "0,1"' in parse_table(b"lr;n\n0,1;2\n", "runs.csv").warning


@pytest.mark.skipif(sys.platform != "linux", reason="pods run on Linux")
async def test_each_task_gets_its_values_as_text_and_its_own_time_limit(tmp_path):
    job = build_job(
        PodOptions(image="ubuntu"), ["sh", "-c", 'printf "%s|" "$text" $n $KFLEET_TASK_ID']
    )
    job["metadata"] |= {"namespace": "team", "labels": {keys.MAX_EXECUTION_SECONDS: "60"}}
    table = parse_table(b"text\n$(id) `id`\nit's;;esac\n", "runs.csv")
    draft = draft_sweep(job, [table, parse_each("n=1..2")], 0)
    assert job["spec"]["template"]["spec"]["activeDeadlineSeconds"] == 60
    assert keys.MAX_EXECUTION_SECONDS not in job["metadata"]["labels"]
    pods = local_pods(draft, tmp_path)
    assert await asyncio.gather(*(pod.run() for pod, _ in pods)) == [0] * 4
    assert [lines[0] for _, lines in pods] == [
        *("$(id) `id`|1|0|", "$(id) `id`|2|1|", "it's;;esac|1|2|", "it's;;esac|2|3|")
    ]


def test_a_name_given_twice_is_found_at_once_in_a_very_wide_table():
    names = [f"c{number}" for number in range(90_000)] + ["c89999"]
    axis = parse_table(f"{','.join(names)}\n{','.join('1' * len(names))}\n".encode(), "wide.csv")
    started = time.process_time()
    with pytest.raises(KfleetError, match="c89999 is given twice"):
        count_tasks([axis])
    assert time.process_time() - started < 5
