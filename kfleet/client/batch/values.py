"""Parses the values of Slurm's options, and names Slurm's job states.

Each parser raises a ValueError that shows the right form.
"""

import re
from dataclasses import dataclass

from dispatcher.api.formats.indexes import parse_indexes
from dispatcher.api.formats.names import DNS_SUBDOMAIN
from kfleet.client.submit.options import MAX_TASKS, VARIABLE

_MAX_COUNT = 1_000_000
_MAX_HOSTS = 10_000
_MEMORY = re.compile("([0-9]{1,12})(?:([KMGT])B?)?", re.IGNORECASE)
_KIBIBYTES = {"K": 1, "M": 1024, "G": 1024**2, "T": 1024**3}
# These are Linux's signal numbers, as the job runs on Linux wherever it is submitted.
_SIGNALS = {
    "1": "HUP",
    "2": "INT",
    "3": "QUIT",
    "6": "ABRT",
    "9": "KILL",
    "10": "USR1",
    "12": "USR2",
    "14": "ALRM",
    "15": "TERM",
    "18": "CONT",
    "19": "STOP",
    "20": "TSTP",
    "23": "URG",
    "24": "XCPU",
}


@dataclass(frozen=True, slots=True)
class Gpus:
    """A number of GPUs. The model, if there is one, names a ResourceFlavor."""

    count: int
    model: str = ""


@dataclass(frozen=True, slots=True)
class Array:
    """The value of --array. `throttle` is how many tasks may run at once, or 0 for all."""

    task_ids: tuple[int, ...]
    throttle: int = 0


@dataclass(frozen=True, slots=True)
class Signal:
    """The value of --signal: a warning before the time limit, sent to the script or its tasks."""

    name: str
    seconds_before_end: int
    to_script: bool


def parse_count(text: str) -> int:
    if not re.fullmatch("[0-9]{1,7}", text) or not 0 < int(text) <= _MAX_COUNT:
        raise ValueError(f"must be a whole number from 1 to {_MAX_COUNT}")
    return int(text)


def parse_nodes(text: str) -> tuple[int, int]:
    """Parses `2` or `2-4` into the fewest and the most nodes."""
    fewest, dash, most = text.partition("-")
    bounds = parse_count(fewest), parse_count(most if dash else fewest)
    if bounds[0] > bounds[1]:
        raise ValueError("must be a number, or a range such as 2-4")
    return bounds


def format_time(seconds: float, *, full: bool = False) -> str:
    """Formats a duration as squeue does or, with `full`, as sacct does."""
    minutes, second = divmod(max(0, int(seconds)), 60)
    hours, minute = divmod(minutes, 60)
    days, hour = divmod(hours, 24)
    if days or full:
        return f"{f'{days}-' if days else ''}{hour:02}:{minute:02}:{second:02}"
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"


def parse_memory(text: str) -> int:
    """Parses an amount such as `16G` into MiB, rounded up."""
    found = _MEMORY.fullmatch(text)
    if found is None:
        raise ValueError("must be a whole number of MiB, or one with K, M, G or T, such as 16G")
    if int(found[1]) == 0:
        raise ValueError("means all of a node's memory, which a pod cannot ask for; give an amount")
    return -(-int(found[1]) * _KIBIBYTES[(found[2] or "M").upper()] // 1024)


def parse_gpus(text: str) -> Gpus:
    if "," in text:
        raise ValueError("a job can have GPUs of one type only")
    model, _, count = text.rpartition(":")
    if not model and not count[:1].isdecimal() and not count.startswith("-"):
        model, count = count, "1"
    model = model.lower().replace("_", "-")
    if not text or (model and not re.fullmatch(DNS_SUBDOMAIN, model)):
        raise ValueError("must be a number, or a type and a number such as a100:2")
    return Gpus(0) if count == "0" else Gpus(parse_count(count), model)


def parse_gres(text: str) -> Gpus:
    if text.lower() == "none":
        return Gpus(0)
    name, colon, rest = text.removeprefix("gres:").removeprefix("gres/").partition(":")
    if name != "gpu" or "," in rest:
        raise ValueError("only one gpu[:type][:count] can be honoured")
    return parse_gpus(rest) if colon else Gpus(1)


def parse_array(text: str) -> Array:
    ranges, percent, throttle = text.partition("%")
    if ranges.startswith("[") and ranges.endswith("]"):
        ranges = ranges[1:-1]
    if not ranges:
        raise ValueError("must list tasks, as in 0-9, 1,4,7, 0-99:3 or 1-100%10")
    limit = parse_count(throttle) if percent and throttle != "0" else 0
    return Array(tuple(parse_indexes(ranges, MAX_TASKS)), limit)


def parse_signal_name(text: str) -> str:
    """Parses `10`, `USR1` or `SIGUSR1` into `USR1`."""
    name = _SIGNALS.get(text, text.upper().removeprefix("SIG"))
    if name not in _SIGNALS.values():
        raise ValueError(f"must be one of {', '.join(_SIGNALS.values())}, or its number")
    return name


def parse_signal(text: str) -> Signal:
    found = re.fullmatch("(?:(B|R|BR|RB):)?(?:SIG)?([A-Z0-9]+)(?:@([0-9]{1,5}))?", text.upper())
    if found is None or (name := _SIGNALS.get(found[2], found[2])) not in _SIGNALS.values():
        raise ValueError("must be [B:]SIGNAL[@SECONDS], such as B:USR1@120")
    to_script = "B" in (found[1] or "")
    if name in ("INT", "QUIT") and not to_script:
        raise ValueError(f"cannot be honoured: tasks ignore SIG{name}; use B:{name}, USR1 or TERM")
    return Signal(name, int(found[3] or 60), to_script)


def parse_export(text: str) -> dict[str, str | None]:
    """Parses --export. A value of None means the one in the submitter's own environment."""
    variables: dict[str, str | None] = {}
    for entry in re.findall("""(?:"[^"]*"|'[^']*'|[^,])+""", text):
        name, equals, value = _unquote(entry).partition("=")
        if not equals and name.upper() in ("ALL", "NONE", "NIL"):
            continue
        if not VARIABLE.fullmatch(name):
            raise ValueError(f"{name[:40]!r} is not a variable's name; write ALL,NAME,NAME=value")
        variables[name] = _unquote(value) if equals else None
    return variables


def _unquote(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text


def parse_hosts(text: str) -> list[str]:
    """Spells out a list of names such as `cloud,gpu[01-03,7]`."""
    hosts: list[str] = []
    for entry in re.findall(r"(?:\[[^]]*\]|[^,\s])+", text):
        found = re.fullmatch(r"([\w.-]*)(?:\[([-,0-9]+)\]([\w.-]*))?", entry)
        if found is None:
            raise ValueError("must list names, as in cloud,gpu[1-3]")
        if not found[2]:
            hosts.append(entry)
        for part in found[2].split(",") if found[2] else ():
            width, numbers = len(part.partition("-")[0]), parse_indexes(part, _MAX_HOSTS)
            hosts += (f"{found[1]}{number:0{width}}{found[3]}" for number in numbers)
            if len(hosts) > _MAX_HOSTS:
                raise ValueError(f"lists more than the limit of {_MAX_HOSTS} names")
    return hosts


def parse_pattern(text: str) -> str:
    """Checks a file name such as `%x-%j.out`. The launcher expands it in the pod."""
    if not text or "\n" in text:
        raise ValueError("must be a file's name")
    if "\\" not in text:
        for found in re.finditer("%[0-9]*(.?)", text):
            if found[1] not in tuple("%AaJjNnstux"):
                raise ValueError(f"{found[0]} is none of %% %A %a %J %j %N %n %s %t %u %x")
    return text


CODES = {
    "PENDING": "PD",
    "CONFIGURING": "CF",
    "RUNNING": "R",
    "COMPLETING": "CG",
    "COMPLETED": "CD",
    "FAILED": "F",
    "TIMEOUT": "TO",
    "OUT_OF_MEMORY": "OOM",
    "CANCELLED": "CA",
}
ENDED = frozenset({"COMPLETED", "FAILED", "TIMEOUT", "OUT_OF_MEMORY", "CANCELLED"})

# Wrapper scripts ask for these, and no job here is ever in one.
_UNUSED = {
    "SUSPENDED": "S",
    "NODE_FAIL": "NF",
    "PREEMPTED": "PR",
    "REQUEUED": "RQ",
    "BOOT_FAIL": "BF",
    "DEADLINE": "DL",
    "STOPPED": "ST",
    "RESIZING": "RS",
    "REQUEUE_HOLD": "RH",
    "REQUEUE_FED": "RF",
    "RESV_DEL_HOLD": "RD",
    "REVOKED": "RV",
    "SIGNALING": "SI",
    "SPECIAL_EXIT": "SE",
    "STAGE_OUT": "SO",
}


def parse_states(text: str) -> frozenset[str]:
    """Parses a list of states, by their names or codes, into their names."""
    names = {form: name for name, code in (CODES | _UNUSED).items() for form in (name, code)}
    asked = text.upper().split(",")
    if "ALL" in asked:
        return frozenset(CODES)
    if not set(asked) <= set(names):
        raise ValueError(f"must be all, or some of {', '.join(CODES)}")
    return frozenset(names[form] for form in asked)
