"""Commands that are suggested to the user.

A suggested command must reach the same job when it is pasted, so it always names the namespace, and
repeats the --context, --kubeconfig and --as of the command that suggests it.
"""

import shlex
from contextvars import ContextVar
from pathlib import Path

_cluster_flags: ContextVar[tuple[str, ...]] = ContextVar("cluster_flags", default=())


def remember_cluster(
    kubeconfig: Path | None, context: str | None, *impersonation: tuple[str, str | None]
) -> None:
    """Makes later hints in this task, and in the tasks that it starts, name this cluster."""
    given = (("--kubeconfig", kubeconfig), ("--context", context), *impersonation)
    _cluster_flags.set(tuple(str(word) for pair in given if pair[1] for word in pair))


def flags_for(namespace: str, namespace_flag: str = "-n") -> str:
    """The flags that choose this cluster and, unless it is empty, this namespace."""
    return shlex.join([*([namespace_flag, namespace] if namespace else []), *_cluster_flags.get()])


def hint(*words: str, namespace: str = "") -> str:
    return f"kfleet {shlex.join(words)} {flags_for(namespace)}".rstrip()


def slurm_hint(*words: str, namespace: str) -> str:
    """For Slurm's commands, whose -n means something else."""
    return f"kfleet {shlex.join(words)} {flags_for(namespace, '--namespace')}"
