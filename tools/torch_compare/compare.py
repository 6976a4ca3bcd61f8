#!/usr/bin/env python3
"""Measures kweld and PyTorch on an NVIDIA GPU, and writes docs/torch-compile.md's results."""

import argparse
import dataclasses
import json
import os
import subprocess
from pathlib import Path
from typing import Any

import report

BEGIN, END = "<!-- results -->\n", "<!-- end of results -->\n"


def tables_of(kweld: list[str], *words: str) -> Any:
    environment = {**os.environ, "KWELD_DEVICE": "opencl:gpu"}
    printed = subprocess.check_output([*kweld, *words, "--json"], env=environment)
    answer = json.loads(printed)
    return (answer[0] if isinstance(answer, list) else answer)["tables"]


def measure_all(kweld: list[str]) -> report.Results:
    import measure  # Only measuring needs PyTorch.

    times, copies = tables_of(kweld, "bench", "--suite", "ops")
    rows = times["rows"]
    torch = measure.add_torch_times(rows)
    ours = copies["rows"][0]["bandwidth"]
    bandwidth = max(ours, torch["bandwidth"])
    for row in rows:
        row["of copy bandwidth"] = (row["of copy bandwidth"] or 0) * ours / bandwidth
    device = times["title"].partition(" on ")[2]
    return report.Results(device, torch["version"], bandwidth, rows)


def write_page(results: report.Results, page: Path) -> None:
    chart = page.with_suffix(".svg")
    before, _, rest = (page.read_text() if page.exists() else "").partition(BEGIN)
    after = rest.partition(END)[2]
    page.write_text(before + BEGIN + report.to_markdown(results, chart.name) + END + after)
    chart.write_text(report.to_svg(results))


def main() -> None:
    docs = Path(__file__).resolve().parents[2] / "docs"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kweld", nargs="*", default=["kweld"], help="the command that runs kweld")
    parser.add_argument("--page", type=Path, default=docs / "torch-compile.md")
    parser.add_argument("--save", type=Path, help="also keep the measurements in this file")
    parser.add_argument("--load", type=Path, help="draw these measurements, and run nothing")
    arguments = parser.parse_args()

    if arguments.load:
        saved = json.loads(arguments.load.read_text())
        results = report.Results(*(saved[each.name] for each in dataclasses.fields(report.Results)))
    else:
        results = measure_all(arguments.kweld)
    if arguments.save:
        arguments.save.write_text(json.dumps(dataclasses.asdict(results), indent=1))
    write_page(results, arguments.page)
    print(report.times_table(results))


if __name__ == "__main__":
    main()
