"""Draws medians as bars, with the range of the runs as a line, in SVG."""

import statistics
from dataclasses import dataclass
from xml.sax.saxutils import escape

from tests.bench.support.figures import rounded

_WIDTH, _LABELS, _BARS, _ROW = 660, 140, 400, 22
_OURS, _OTHERS = "#2166ac", "#999999"


@dataclass(frozen=True)
class Panel:
    title: str
    unit: str
    runs: dict
    """Each system's values."""


def draw(panels):
    shapes, top = [], 0
    for panel in panels:
        top += _ROW + 6
        shapes.append(f'<text x="10" y="{top}" font-weight="bold">{escape(panel.title)}</text>')
        scale = _BARS / max(map(max, panel.runs.values()))
        for name, values in panel.runs.items():
            top += _ROW
            shapes += _bar(name, values, panel.unit, scale, top)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{top + _ROW}"'
            ' font-family="sans-serif" font-size="13">',
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )


def _bar(name, values, unit, scale, baseline):
    median = statistics.median(values)
    low, high = (round(_LABELS + scale * end(values)) for end in (min, max))
    colour = _OURS if name.startswith("kfleet") else _OTHERS
    return [
        f'<text x="{_LABELS - 8}" y="{baseline}" text-anchor="end">{escape(name)}</text>',
        f'<rect x="{_LABELS}" y="{baseline - 13}" width="{round(scale * median)}" height="16"'
        f' fill="{colour}"/>',
        f'<path d="M{low} {baseline - 5}H{high}" stroke="black" stroke-width="2"/>',
        f'<text x="{high + 6}" y="{baseline}">{rounded(median)} {escape(unit)}</text>',
    ]
