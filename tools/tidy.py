"""Runs clang-tidy once for each CMake target, on one file that includes all its sources.

Parsing LLVM's and Catch2's headers is most of the cost, and this way a target pays it once.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass
class Unit:
    """The sources of one target that are compiled with the same command."""

    target: str
    command: tuple[str, ...]
    sources: list[str] = field(default_factory=list)


def read_units(build: Path) -> list[Unit]:
    units: dict[tuple[str, tuple[str, ...]], Unit] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        match = re.search(r"CMakeFiles/([^/]+)\.dir/", entry["output"])
        source = Path(entry["file"])
        generated = source.is_relative_to(build) and source.parent.name != "Unity"
        if match is None or generated or source.suffix not in (".cpp", ".cxx"):
            continue
        words = shlex.split(entry["command"])
        key = (match[1], tuple(words[: words.index("-o")]))
        units.setdefault(key, Unit(*key)).sources.append(str(source))
    return list(units.values())


def check(clang_tidy: str, build: Path, unit: Unit) -> bool:
    merged = build / "lint" / f"{unit.target}-{Path(unit.sources[0]).stem}.cpp"
    merged.parent.mkdir(exist_ok=True)
    merged.write_text("".join(f'#include "{source}"\n' for source in unit.sources))
    compiler, *flags = unit.command
    sysroot = subprocess.check_output([compiler, "-print-sysroot"], text=True).strip()
    prefix = Path(compiler).parent.parent
    started = time.monotonic()
    result = subprocess.run(
        [
            clang_tidy,
            "--quiet",
            f"--config-file={ROOT / '.clang-tidy'}",
            f"--exclude-header-filter=^{re.escape(str(build))}/",
            str(merged),
            "--",
            *flags,
            "-w",
            "--target=x86_64-conda-linux-gnu",
            f"--gcc-toolchain={prefix}",
            f"--sysroot={sysroot}",
            f"-isystem{prefix}/include",
        ],
        capture_output=True,
        text=True,
        check=False,
    )
    passed = result.returncode == 0
    verdict = "clean" if passed else f"FAILED\n{result.stdout}{result.stderr}"
    print(f"{unit.target} ({time.monotonic() - started:.0f} s): {verdict}", flush=True)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clang_tidy")
    parser.add_argument("build", type=Path)
    parser.add_argument("targets", nargs="*")
    arguments = parser.parse_args()

    units = read_units(arguments.build)
    if unknown := set(arguments.targets) - {unit.target for unit in units}:
        parser.error(f"no such target: {', '.join(sorted(unknown))}")
    chosen = [unit for unit in units if not arguments.targets or unit.target in arguments.targets]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda u: check(arguments.clang_tidy, arguments.build, u), chosen))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
