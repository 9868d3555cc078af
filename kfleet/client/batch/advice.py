"""Finds the lines of a batch script that would not do what their author expects.

This reads shell code by its looks alone, so it refuses only what is certain, and else warns.
"""

import re
import shlex
from collections.abc import Iterator

from kfleet.client.batch.arguments import Settings, Word, read_options
from kfleet.client.batch.options import STEP
from kfleet.client.batch.script import Script
from kfleet.client.errors import KfleetError, usage_error

_COMMAND = r"(?:^|[;&|(`]|\b(?:then|do|else|time|exec))\s*"
_NOT_IN_A_JOB = re.compile(rf"{_COMMAND}(sbatch|salloc|squeue|scancel|sinfo|sacct)(?![\w=.-])")
_MODULES = re.compile(rf"{_COMMAND}(module\s+(?:load|add|restore|swap|use)\b|ml\s+\w)")
_SRUN = re.compile(rf"{_COMMAND}srun\s+(.*)", re.DOTALL)
_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-?\s*\\?["']?([A-Za-z_]\w*)""")
_MAX_LINES_NAMED = 5


def script_warnings(script: Script) -> Iterator[str]:
    """Yields a warning for each kind of line that has no effect, or that would fail."""
    late, misspelt, modules = [], [], []
    has_begun = False
    for number, line in _lines(script):
        if line.startswith("#SBATCH"):
            late += [number] if has_begun else []
        elif re.match(r"\s*#!?sbatch\s+-", line, re.IGNORECASE):
            misspelt.append(number)
        elif code := re.sub(r"(^|\s)#.*", "", line).strip():
            has_begun = True
            modules += [number] if _MODULES.search(code) else []
            if found := _NOT_IN_A_JOB.search(code):
                yield f"{script.name}, line {number}: there is no {found[1]} inside a job"
            if not line.startswith("srun") and (problem := _step_problem(script, number, line)):
                yield problem
    for numbers, remark in (
        (late, "#SBATCH has no effect after the first command; move it to the top"),
        (misspelt, "this is only a comment; a directive starts its line with #SBATCH"),
        (
            modules,
            "module fails unless the image has environment modules; "
            "choose an image that has the software",
        ),
    ):
        if numbers:
            listed = ", ".join(map(str, numbers[:_MAX_LINES_NAMED]))
            yield f"{script.name}, line{'s' * (len(numbers) > 1)} {listed}: {remark}"


def check_steps(script: Script) -> None:
    """Refuses the options that srun would refuse, on the lines that start with that command."""
    lines = ((number, line) for number, line in _lines(script) if line.startswith("srun"))
    if problems := [text for line in lines if (text := _step_problem(script, *line))]:
        raise usage_error(". ".join(text.rstrip(".") for text in problems[:_MAX_LINES_NAMED]))


def _lines(script: Script) -> Iterator[tuple[int, str]]:
    """Yields each line with its continuations, and leaves out the text of here-documents."""
    lines, is_shell = script.text.split("\n"), re.match(r"#!.*\b[a-z]*sh\b", script.text)
    delimiter, parts = "", list[str]()
    for number, line in enumerate(lines, 1):
        if delimiter:
            delimiter = "" if line.strip() == delimiter else delimiter
        elif line.lstrip().startswith("#") and not parts:
            yield number, line
        elif not is_shell:
            yield number, ":" if line.strip() else ""
        elif line.endswith("\\"):
            parts.append(line[:-1])
        else:
            whole = "".join([*parts, line])
            yield number - len(parts), whole
            delimiter, parts = (_HERE_DOCUMENT.findall(whole) or [""])[0], []


def _step_problem(script: Script, number: int, line: str) -> str:
    found = _SRUN.search(line)
    if found is None:
        return ""
    # What a variable or a command's output will be is not known, so reading stops there.
    known, *unknown = re.split("[$`]", found[1], maxsplit=1)
    try:
        words = shlex.split(known + "$" * len(unknown), comments=True)
    except ValueError:
        words = (known + "$" * len(unknown)).replace('"', "").replace("'", "").split()
    try:
        where = f"{script.name}, line {number}: srun"
        if unknown and words and re.fullmatch(r"-[-\w]*\$", words[-1]):
            words[-1] = "$"
        settings, _ = read_options(STEP, (Word(word, where) for word in words), abbreviated=False)
        Settings(setting for setting in settings if "$" not in setting.text)
    except KfleetError as error:
        return str(error)
    return ""
