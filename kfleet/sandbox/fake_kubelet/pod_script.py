"""What a fake pod does, read from its annotations or else from its command."""

import math
import re
import shlex
from dataclasses import dataclass

from dispatcher.api.objects import annotations_of
from dispatcher.api.types import Container, Pod

RUN_SECONDS = "sandbox.kfleet.io/run-seconds"
READY_SECONDS = "sandbox.kfleet.io/ready-seconds"
STOP_SECONDS = "sandbox.kfleet.io/stop-seconds"
EXIT_CODE = "sandbox.kfleet.io/exit-code"

_COMPLETION_INDEX = "batch.kubernetes.io/job-completion-index"
_UNITS = {"": 1, "ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_DURATION = r"(\d+(?:\.\d*)?|\.\d+|infinity|inf)(ms|[smhd]?)"
_SLEEP = re.compile(rf"(?<![\w-])sleep\s+['\"]?{_DURATION}(?![\w.])")
_ECHO = re.compile(r"""(?:^|-c |[;\n]|&&)\s*echo ((?:"[^"]*"|'[^']*'|[^;\n&"'])*)""")
_LAST_EXIT = re.compile(r"(?:^|-c |[;\n]|&&)\s*exit (\d{1,3})[\s;]*$")


@dataclass(frozen=True, slots=True)
class PodScript:
    run_seconds: float = 0.0
    ready_seconds: float = 0.0
    stop_seconds: float = 0.0
    exit_code: int = 0
    output: tuple[tuple[float, str, str], ...] = ()
    """The lines that the pod prints: the seconds after its start, the container and the text."""
    error: str = ""
    """Why the pod cannot start."""


def completion_index(pod: Pod) -> int | None:
    index = annotations_of(pod).get(_COMPLETION_INDEX, "")
    return int(index) if index.isdecimal() else None


def read_script(pod: Pod) -> PodScript:
    commands = [_command_line(container) for container in pod["spec"]["containers"]]
    exits = [int(found[1]) % 256 for line in commands if (found := _LAST_EXIT.search(line))]
    try:
        return PodScript(
            run_seconds=_seconds(pod, RUN_SECONDS, max(map(_slept, commands))),
            ready_seconds=_seconds(pod, READY_SECONDS, 0.0),
            stop_seconds=_seconds(pod, STOP_SECONDS, 0.0),
            exit_code=_exit_code(pod, max(exits, default=0)),
            output=_output(pod, commands),
        )
    except ValueError as error:
        return PodScript(exit_code=128, error=str(error))


def _command_line(container: Container) -> str:
    # Without a command, an image such as `sleep` is taken to run the program of its name.
    program = re.split("[:@]", container.get("image", "").rpartition("/")[2])[0]
    return " ".join([*(container.get("command") or [program]), *container.get("args", [])])


def _output(pod: Pod, commands: list[str]) -> tuple[tuple[float, str, str], ...]:
    """Finds each `echo` in the commands, timed by the sleeps that come before it."""
    index = str(completion_index(pod) or 0)
    said = []
    for container, line in zip(pod["spec"]["containers"], commands, strict=True):
        script = line.replace("$JOB_COMPLETION_INDEX", index).replace("\\", "")
        seconds, position = 0.0, 0
        for found in _ECHO.finditer(script):
            seconds += _slept(script[position : found.start()])
            position = found.start()
            said.append((seconds, container["name"], " ".join(shlex.split(found[1]))))
    return tuple(sorted(said, key=lambda entry: entry[0]))


def _slept(command_line: str) -> float:
    if command_line.split()[-1:] in (["pause"], ["/pause"]):
        return math.inf
    return sum(float(number) * _UNITS[unit] for number, unit in _SLEEP.findall(command_line))


def _annotated(pod: Pod, key: str) -> str | None:
    """The value for this pod. `5,0=1,3=9` is 1 for index 0, 9 for index 3 and 5 for the rest."""
    if key not in annotations_of(pod):
        return None
    entries = (entry.rpartition("=") for entry in annotations_of(pod)[key].split(","))
    values = {index.strip(): value.strip() for index, _, value in entries}
    for index in values:
        if index and not index.isdecimal():
            raise ValueError(f"{key}: {index!r} is not a completion index")
    return values.get(str(completion_index(pod)), values.get(""))


def _seconds(pod: Pod, key: str, default: float) -> float:
    text = _annotated(pod, key)
    if text is None:
        return default
    if text in ("forever", "never"):
        return math.inf
    if found := re.fullmatch(_DURATION, text):
        return float(found[1]) * _UNITS[found[2]]
    raise ValueError(f"{key}: {text!r} is not a time such as 5, 90s, 2m or forever")


def _exit_code(pod: Pod, default: int) -> int:
    text = _annotated(pod, EXIT_CODE)
    if text is None:
        return default
    if text.isdecimal() and int(text) < 256:
        return int(text)
    raise ValueError(f"{EXIT_CODE}: {text!r} is not a number from 0 to 255")
