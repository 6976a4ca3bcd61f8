# RUN: %python %s
"""Every reason has a row in the manual, and a test that asserts it."""

import re
from pathlib import Path

root = Path(__file__).resolve().parents[3]


def asserted_in_lit(text):
    """Only a FileCheck directive that must match, of a prefix that some RUN line uses."""
    prefixes = {"CHECK", *re.split(r"\W", " ".join(re.findall(r"--check-prefix\w*=(\S+)", text)))}
    found = re.findall(r"^// (\w+)(?:-NEXT|-DAG|-SAME)?: refusal: (\w+)", text, re.M)
    return {name for prefix, name in found if prefix in prefixes}


def asserted_in_cpp(text):
    """Only a name inside an assertion that does not deny it."""
    code = re.sub(r"//.*", "", text)
    assertions = re.findall(r"\b(?:CHECK|REQUIRE|CHECK_THAT|check_\w+)\([^;]*;", code)
    positive = " ".join(each for each in assertions if not re.search(r"== 0\)|\(!", each))
    return set(re.findall(r'(?:"|Reason::)(\w+)', positive))


assert asserted_in_lit("// a: refusal: x\n// CHECK-NOT: refusal: y\n// CHECK: refusal: z") == {"z"}
assert asserted_in_cpp('// CHECK("x");\nCHECK(n["y"] == 0);\nf("w"); CHECK(n["z"] > 0);') == {"z"}

table = (root / "runtime/model/reasons.def").read_text()
reasons = re.findall(r'KWELD_REASON\((\w+),\s*"([^"]*)",\s*"([^"]*)"\)', table)
manual = (root / "docs/refusals.md").read_text()
asserted = set()
for ending, asserted_in in ("cl", asserted_in_lit), ("cpp", asserted_in_cpp):
    for path in (root / "test").rglob(f"*.{ending}"):
        asserted |= asserted_in(path.read_text())

assert len(reasons) == len(re.findall(r"^KWELD_REASON", table, re.MULTILINE))
undocumented = [row[0] for row in reasons if "| `{}` | {} | {}. |".format(*row) not in manual]
untested = [name for name, _, _ in reasons if name not in asserted]
assert (undocumented, untested) == ([], []), f"{undocumented=} {untested=}"
