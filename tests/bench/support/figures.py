"""What a benchmark reports."""

import statistics
from dataclasses import dataclass

from rich import box
from rich.table import Table


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str = ""
    at_least: float | None = None
    at_most: float | None = None
    spread: tuple[float, float] | None = None
    """The lowest and the highest of several runs, whose median is `value`."""

    @classmethod
    def of_runs(cls, name, values, unit="", **target):
        values = list(values)
        return cls(
            name, statistics.median(values), unit, spread=(min(values), max(values)), **target
        )

    @property
    def met(self):
        return (self.at_least is None or self.value >= self.at_least) and (
            self.at_most is None or self.value <= self.at_most
        )

    @property
    def target(self):
        bounds = {"at least": self.at_least, "at most": self.at_most}
        return ", ".join(
            f"{word} {rounded(bound)}" for word, bound in bounds.items() if bound is not None
        )


def rounded(value):
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def print_run(system, measured):
    """Prints one run at once, so that a later failure does not lose it. Keys are (title, unit)."""
    shown = (
        f"{title} {rounded(value)} {unit}".strip() for (title, unit), value in measured.items()
    )
    print(f"{system}: {'; '.join(shown)}", flush=True)


def table_of(figures):
    table = Table("Figure", "Measured", "Range", "Target", "", box=box.SIMPLE_HEAD)
    for figure in figures:
        verdict = "[green]met" if figure.met else "[bold red]MISSED"
        table.add_row(
            figure.name,
            f"{rounded(figure.value)} {figure.unit}",
            " to ".join(map(rounded, figure.spread or ())),
            figure.target,
            verdict if figure.target else "",
        )
    return table
