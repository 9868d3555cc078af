import asyncio
import random
import shlex
import sys

import pytest

from kfleet.client.errors import KfleetError
from kfleet.client.submit import sweep
from kfleet.client.submit.build import build_job
from kfleet.client.submit.options import PodOptions
from kfleet.client.submit.request import draft_sweep
from tests.unit.slurm.support import local_pods

HOSTILE = "$(id) `id` 'a' \"b\" * {{lr}} \\ $HOME\n;"


def drafted(command, *axes, env=None, warnings=None):
    words = shlex.split(command) if isinstance(command, str) else command
    job = build_job(PodOptions(image="ubuntu", env=env or {}), words)
    job["metadata"] |= {"namespace": "team", "labels": {}}
    axes = axes or [sweep.parse_each("lr=0.1,2")]
    return draft_sweep(job, axes, 0, (warnings if warnings is not None else []).append)


async def outputs(draft, folder):
    pods = local_pods(draft, folder)
    assert not any(await asyncio.gather(*(pod.run() for pod, _ in pods)))
    return ["\n".join(lines) for _, lines in pods]


on_linux = pytest.mark.skipif(sys.platform != "linux", reason="pods run on Linux")


@on_linux
async def test_a_value_stays_text_within_its_argument(tmp_path):
    axes = sweep.Axis(("text",), ((HOSTILE,), ("",))), sweep.parse_each("lr=0.1")
    words = ["{{text}}", "--lr={{lr}}/{{KFLEET_TASK_ID}}", "$(A)$${{lr}}'", r"\{{lr}}", r"\$lr"]
    draft = drafted(["printf", "<%s>", *words, *"abcdefg", "{{.Name}}"], *axes, env={"A": "no"})
    rest = "<$(A)$$0.1'><{{lr}}><$lr><a><b><c><d><e><f><g><{{.Name}}>"
    assert await outputs(draft, tmp_path) == [
        f"<{HOSTILE}><--lr=0.1/0>{rest}",
        f"<><--lr=0.1/1>{rest}",
    ]


@on_linux
async def test_a_variable_and_a_shells_script_get_values_too(tmp_path):
    draft = drafted("env bash -o pipefail -ec 'echo $OUT ${lr} {{lr}}'", env={"OUT": "r/{{lr}}"})
    assert await outputs(draft, tmp_path) == ["r/0.1 0.1 0.1", "r/2 2 2"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("python train.py --lr '$lr'", r"no shell runs this command.* Write \{\{lr\}\}"),
        ("python train.py '--lr=${lr}'", "is not replaced"),
        ("python train.py 'out/$(lr).pt'", "is not replaced"),
        ("bash run.sh '$lr'", "is not replaced"),
        ("sh -c 'echo $1' sh '$KFLEET_TASK_ID'", "is not replaced"),
        ("python train.py out/{{LR}}.pt", r"no variable LR. Write \{\{lr\}\}"),
        ("python train.py --rate={{rate}}", "no variable rate"),
    ],
)
def test_a_value_that_would_not_be_filled_in_is_refused(command, message):
    with pytest.raises(KfleetError, match=message):
        drafted(command)


def test_a_value_never_becomes_code_in_a_shells_script():
    with pytest.raises(KfleetError, match=r'write "\$x" in place of'):
        drafted("sh -c 'echo {{x}}'", sweep.parse_each("x=a,b;id"))


@pytest.mark.parametrize(
    ("command", "count"),
    [
        ("sh -c 'python train.py --lr $lr'", 0),
        ("python train.py '$lr2' '$HOME' 'a {{b}}'", 0),
        ("perl -e 'print $lr'", 1),
        ("python train.py --lr ''", 1),
    ],
)
def test_only_a_likely_mistake_gets_a_warning(command, count):
    script = drafted(command, warnings=(warnings := [])).files[sweep.FILE]
    assert len(warnings) == count
    assert script.endswith(b'\nexec "$@"\n')


@pytest.mark.parametrize("seed", range(20))
def test_a_sweeps_values_are_read_back_from_its_script(seed):
    rng = random.Random(seed)
    pieces = ["a", "é", " ", "'", '"', "=", ";;\n", "esac\n", "0) export ", "$", "\\"]
    pieces.append("\ncase $((KFLEET_TASK_ID / 1 % 2)) in\n")

    def row(names):
        return tuple("".join(rng.choices(pieces, k=rng.randrange(5))) for _ in names)

    axes = [
        sweep.Axis(names, tuple(row(names) for _ in range(rng.randint(1, 4))))
        for names in (("a", "b"), ("c",), ("d",))
    ]
    assert sweep.read_axes(drafted("true", *axes).files[sweep.FILE].decode()) == axes


def test_the_last_axis_varies_first():
    axes = [sweep.parse_each("a=x,y"), sweep.parse_each("b=1..3")]
    assert list(sweep.values_of_task(axes, 4).items()) == [("a", "y"), ("b", "2")]
