"""Turns the measurements into Markdown tables and a chart."""

from dataclasses import dataclass
from html import escape
from typing import Any

Row = dict[str, Any]


@dataclass
class Results:
    device: str
    torch_version: str
    bandwidth: float
    rows: list[Row]

    def of(self, regime: str) -> list[Row]:
        return [row for row in self.rows if row["regime"] == regime]


def duration(seconds: float) -> str:
    if seconds >= 0.01:
        return f"{seconds * 1e3:.0f} ms"
    return f"{seconds * 1e6:.{0 if seconds >= 1e-4 else 1}f} µs"


def against(row: Row, baseline: str) -> float:
    return float(row[baseline] / row["fused"])


def table(columns: list[str], rows: list[list[str]]) -> str:
    lines = [columns, ["---"] * len(columns), *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def size_of(row: Row) -> str:
    return f"{row['rows']:.0f} x {row['columns']:.0f}"


def times_table(results: Results) -> str:
    def cells(row: Row) -> list[str]:
        return [
            row["workload"],
            size_of(row),
            f"{row['kernels']:.0f} → {row['launches']:.0f}",
            *(duration(row[key]) for key in ("unfused", "fused", "eager", "compiled", "graphs")),
            f"{against(row, 'compiled'):.2f}x",
            f"{against(row, 'graphs'):.2f}x",
            f"{row['of copy bandwidth']:.0%}" if row["of copy bandwidth"] else "",
            f"{row['error']:.0e}",
        ]

    columns = ["workload", "size", "launches", "unfused", "kweld", "eager", "`torch.compile`"]
    columns += ["with CUDA graphs", "against `torch.compile`", "against CUDA graphs"]
    columns += ["of copy bandwidth", "error"]
    return table(columns, [cells(row) for row in in_order(results)])


def first_results_table(results: Results) -> str:
    rows = [
        [row["workload"], duration(row["first result"]), duration(row["torch first result"])]
        for row in results.rows
        if "torch first result" in row
    ]
    return table(["first result", "kweld", "`torch.compile`"], rows)


def in_order(results: Results) -> list[Row]:
    return results.of("large") + results.of("small") + results.of("layer")


def to_markdown(results: Results, chart_name: str) -> str:
    heading = (
        f"Measured on {results.device} with PyTorch {results.torch_version}. "
        f"A copy moves {results.bandwidth / 1e9:.0f} GB/s there.\n"
    )
    chart = f"![Speed of each workload, relative to torch.compile]({chart_name})\n"
    tables = (times_table, first_results_table)
    return "\n".join([heading, chart, *(make(results) for make in tables)])


SERIES = [
    ("fused", "kweld", "#1f6fb2"),
    ("graphs", "torch.compile with CUDA graphs", "#e08a1e"),
    ("eager", "PyTorch eager", "#8a8f98"),
]
PANELS = [("large", "Bound by memory"), ("small", "Bound by launches"), ("layer", "Decoder layer")]
WIDTH, LEFT, LONGEST, BAR = 720, 190, 470, 13


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def panel(title: str, rows: list[Row], top: int) -> tuple[list[str], int]:
    """Each panel has its own scale, and a line where torch.compile stands."""
    speeds = [[row["compiled"] / row[key] for key, _, _ in SERIES] for row in rows]
    unit = LONGEST / max(1, *map(max, speeds))
    shapes, y = [], top + 12
    for row, bars in zip(rows, speeds, strict=True):
        shapes.append(text(LEFT - 8, y + 2 * BAR - 3, row["workload"], 'text-anchor="end"'))
        for speed, (_, _, colour) in zip(bars, SERIES, strict=True):
            shapes.append(box(LEFT, y, speed * unit, BAR - 2, colour))
            shapes.append(text(LEFT + speed * unit + 4, y + BAR - 3, f"{speed:.2f}x", HALO))
            y += BAR
        y += 8
    line = box(round(LEFT + unit), top + 6, 1, y - top - 10, "#222")
    label = text(LEFT + unit, top + 2, "torch.compile", 'text-anchor="middle" font-size="10"')
    return [text(10, top, title, 'font-weight="bold"'), line, label, *shapes], y + 22


HALO = 'font-size="10" stroke="#fff" stroke-width="3" paint-order="stroke"'


def to_svg(results: Results) -> str:
    title = f"Speed relative to torch.compile on {results.device}; longer is faster"
    shapes, x, y = [text(10, 20, title, 'font-weight="bold" font-size="13"')], 10, 72
    for _, name, colour in SERIES:
        shapes += [box(x, 32, 12, 12, colour), text(x + 17, 42, name)]
        x += 45 + 7 * len(name)
    for regime, name in PANELS:
        drawn, y = panel(name, results.of(regime), y)
        shapes += drawn
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y - 16}" '
        'font-family="sans-serif" font-size="12" fill="#222">'
    )
    return "\n".join([opening, box(0, 0, WIDTH, y, "#fff"), *shapes, "</svg>\n"])
