"""What a benchmark reports."""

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

    @property
    def met(self):
        return (self.at_least is None or self.value >= self.at_least) and (
            self.at_most is None or self.value <= self.at_most
        )

    @property
    def target(self):
        bounds = {"at least": self.at_least, "at most": self.at_most}
        return ", ".join(f"{word} {bound:g}" for word, bound in bounds.items() if bound is not None)


def table_of(figures):
    table = Table("Figure", "Measured", "Target", "", box=box.SIMPLE_HEAD)
    for figure in figures:
        value = f"{figure.value:.0f}" if figure.value >= 100 else f"{figure.value:.3g}"
        verdict = "[green]met" if figure.met else "[bold red]MISSED"
        table.add_row(
            figure.name, f"{value} {figure.unit}", figure.target, verdict if figure.target else ""
        )
    return table
