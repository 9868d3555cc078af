"""Runs the commands of a tutorial, and compares their output with what the page shows."""

import re
import shlex

from tests.e2e.support import eventually
from tests.e2e.support.helpers import run_kfleet
from tests.reference import REPOSITORY

# A reader who types these sees the state that the command before has led to.
_READ_ONLY = {"list", "logs", "why", "quota", "doctor"}
_AGE = re.compile(r"\b(\d+[smh])+$")


async def follow_tutorial(page, kubeconfig, names):
    """`names` maps the page's names of queues, workers and contexts to those of the test."""
    text = (REPOSITORY / page).read_text()
    for documented, actual in names.items():
        text = text.replace(documented, actual)
    session = "".join(re.findall(r"```console\n(.*?)```", text, re.DOTALL))
    steps = re.split(r"^\$ kfleet ", session, flags=re.MULTILINE)[1:]
    assert len(steps) == session.count("\n$ ") + 1, "Every command must be one of kfleet's."
    for step in steps:
        command, *shown = step.splitlines()
        await _run(shlex.split(command), shown, kubeconfig)


async def _run(arguments, shown, kubeconfig):
    def run():
        return run_kfleet(*arguments, env={"KUBECONFIG": str(kubeconfig)})

    def as_shown(result):
        return result.returncode == 0 and _matches(shown, result.stdout.splitlines())

    if arguments[0] in _READ_ONLY:
        await eventually(run, as_shown, timeout=20, what=f"kfleet {arguments} to print {shown}")
    else:
        result = await run()
        assert as_shown(result), result


def _matches(shown, printed):
    """Columns may have any width and ages any value. A line `...` stands for any lines."""
    pattern = "".join(
        "(?:.*\n)*" if line == "..." else re.escape(_normalised(line)) for line in shown or ["..."]
    )
    return re.fullmatch(pattern, "".join(map(_normalised, printed))) is not None


def _normalised(line):
    return _AGE.sub("AGE", " ".join(line.split())) + "\n"
