"""Which exec plugins a worker's kubeconfig may run.

A program's arguments and environment can make it do anything (`aws s3 cp`, LD_PRELOAD), so a rule
names a whole command line, as a shell would read it: `AWS_PROFILE=* aws eks get-token --region *`.
A `*` stands for one plain value, which cannot be a flag, an absolute path or a URL.

Cloud tools differ in the order in which they write `--flag value` pairs, so a kubeconfig may have
them in any order. What runs is always in the rule's order.
"""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_PLAIN_VALUE = r"[A-Za-z0-9][A-Za-z0-9_.:/@+-]*"
_LONGEST_WORD = 512


@dataclass(frozen=True, slots=True)
class ExecRule:
    env: Mapping[str, str]
    command: str
    args: Sequence[str]

    def allowed_args(self, args: Sequence[str]) -> list[str] | None:
        """`args` in this rule's order, or None if the rule does not allow them."""
        if len(args) != len(self.args):
            return None
        moved = sorted(zip(_canonical_order(self.args), _canonical_order(args), strict=True))
        for candidate in (list(args), [args[index] for _, index in moved]):
            if all(map(_matches, self.args, candidate)):
                return candidate
        return None

    def allows_env(self, env: Mapping[str, str]) -> bool:
        return env.keys() == self.env.keys() and all(
            _matches(self.env[name], value) for name, value in env.items()
        )


def parse_exec_rule(text: str) -> ExecRule:
    """Raises ValueError."""
    words, env = shlex.split(text), {}
    while words and _ASSIGNMENT.match(words[0]):
        name, _, env[name] = words.pop(0).partition("=")
    if not words or "*" in words[0]:
        raise ValueError("it must name one command, without a *")
    if any(word.count("*") > 1 for word in (*words, *env.values())):
        raise ValueError("a word may hold one * at most")
    return ExecRule(env, words[0], words[1:])


def _canonical_order(words: Sequence[str]) -> list[int]:
    """The indexes of `words`, with the `--flag value` pairs last and sorted by flag."""
    flags = [""] * len(words)
    for index, (word, following) in enumerate(pairwise(words)):
        if word.startswith("--") and "=" not in word and not following.startswith("-"):
            flags[index] = flags[index + 1] = word
    return sorted(range(len(words)), key=flags.__getitem__)


def _matches(pattern: str, word: str) -> bool:
    if "*" not in pattern:
        return word == pattern
    before, _, after = pattern.partition("*")
    if len(word) > _LONGEST_WORD:
        return False
    found = re.fullmatch(f"{re.escape(before)}({_PLAIN_VALUE}){re.escape(after)}", word)
    return found is not None and ".." not in found[1] and ":/" not in found[1]
