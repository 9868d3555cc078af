"""What a job waits for, in the notation of Slurm's --dependency."""

import re
from dataclasses import dataclass

MAX_CONDITIONS = 1000
TYPES = ("afterok", "afterany", "afternotok")

_TARGET = re.compile(r"([0-9]{1,15})(?:_([0-9]{1,9}|\*))?")


@dataclass(frozen=True, slots=True)
class Awaited:
    type: str
    job: int
    task: int | None = None

    @property
    def target(self) -> str:
        return str(self.job) if self.task is None else f"{self.job}_{self.task}"

    def __str__(self) -> str:
        return f"{self.type}:{self.target}"


@dataclass(frozen=True, slots=True)
class Dependency:
    conditions: tuple[Awaited, ...]
    any_suffices: bool = False

    def __str__(self) -> str:
        return ("?" if self.any_suffices else ",").join(map(str, self.conditions))


def parse_dependency(text: str) -> Dependency:
    if "," in text and "?" in text:
        raise ValueError("use either , (all must hold) or ? (any may), not both")
    conditions: list[Awaited] = []
    for part in re.split("[,?]", text):
        kind, *targets = ["afterany", part] if _TARGET.fullmatch(part) else part.split(":")
        if kind.lower() not in TYPES:
            raise ValueError(f"the type {kind[:40]!r} is not supported; use {', '.join(TYPES)}")
        for target in targets or [""]:
            found = _TARGET.fullmatch(target)
            if found is None:
                raise ValueError(f"{target[:40]!r} is not a job's number, as in afterok:12")
            task = None if found[2] in (None, "*") else int(found[2])
            conditions.append(Awaited(kind.lower(), int(found[1]), task))
    if len(conditions) > MAX_CONDITIONS:
        raise ValueError(f"it names more than the limit of {MAX_CONDITIONS} jobs")
    return Dependency(tuple(dict.fromkeys(conditions)), "?" in text)
