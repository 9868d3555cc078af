"""Slurm's job states."""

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
}


def parse_states(text: str) -> frozenset[str]:
    names = {each: name for name, code in (CODES | _UNUSED).items() for each in (name, code)}
    asked = text.upper().split(",")
    if "ALL" in asked:
        return frozenset(CODES)
    if not set(asked) <= set(names):
        raise ValueError(f"must be all, or some of {', '.join(CODES)}")
    return frozenset(names[each] for each in asked)
