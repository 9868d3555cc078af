"""Where generated files go, and how they begin."""

from pathlib import Path
from typing import TypeAlias

import yaml

Files: TypeAlias = dict[Path, str]

ROOT = Path(__file__).parents[2]
CHART = ROOT / "deploy" / "chart"
MANIFESTS = ROOT / "deploy" / "manifests"
NOTICE = "Made by `make generate`. Do not edit."


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def as_yaml(*documents: object) -> str:
    return f"# {NOTICE}\n" + yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False, width=100)


def as_table(titles: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    lines = (titles, ("---",) * len(titles), *rows)
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
