# RUN: %python %s
"""Every reason has a row in the manual, and a test that names it."""

import re
from pathlib import Path

root = Path(__file__).resolve().parents[3]
table = (root / "runtime/model/reasons.def").read_text()
reasons = re.findall(r'KWELD_REASON\((\w+),\s*"([^"]*)",\s*"([^"]*)"\)', table)
manual = (root / "docs/refusals.md").read_text()
tests = "".join(
    path.read_text() for path in (root / "test").rglob("*") if path.suffix in {".cl", ".cpp"}
)

assert len(reasons) == len(re.findall(r"^KWELD_REASON", table, re.MULTILINE))
undocumented = [row[0] for row in reasons if "| `{}` | {} | {}. |".format(*row) not in manual]
untested = [name for name, _, _ in reasons if name not in tests]
assert (undocumented, untested) == ([], []), f"{undocumented=} {untested=}"
