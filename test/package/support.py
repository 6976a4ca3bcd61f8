"""What these tests share. TESTED_BUILD names the build folder, which is build/ by default."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TESTED_BUILD", SOURCE / "build"))
CMAKE = dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.M))
TOOLCHAIN = Path(CMAKE["LLVM_DIR"]).parents[2]
KWELD = BUILD / "bin/kweld"
EMBEDDING = SOURCE / "examples/embedding"


class Case(unittest.TestCase):
    """Has a scratch folder, and runs programs there with a cache of their own."""

    maxDiff = None

    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.variables = {
            name: value for name, value in os.environ.items() if not name.startswith("KWELD_")
        }
        self.variables |= {"KWELD_CACHE_DIR": self.scratch / "cache", "KWELD_STRICT": "1"}
        self.variables.setdefault("POCL_CACHE_DIR", BUILD / "pocl-cache")
        if (TOOLCHAIN / "etc/OpenCL/vendors").exists():
            self.variables.setdefault("OCL_ICD_VENDORS", TOOLCHAIN / "etc/OpenCL/vendors")

    def call(self, *command, status=0, **variables):
        done = subprocess.run(
            command,
            cwd=self.scratch,
            env=self.variables | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
        self.assertEqual(done.returncode, status, f"{command}\n{done.stdout}{done.stderr}")
        return done

    def json_of(self, *arguments, **variables):
        return json.loads(self.call(KWELD, *arguments, **variables).stdout)

    def counts_of(self, *command, **variables):
        """The output of a program that uses the library, its kernels, and the launches made."""
        file = self.scratch / "stats.json"
        output = self.call(*command, KWELD_STATS=file, **variables).stdout
        stats = json.loads(file.read_text())
        return output, stats["kernels_submitted"], stats["kernels_launched"]

    def compile(self, language, code):
        """Builds a "c" or "cpp" program against the library, and gives its path."""
        (self.scratch / f"main.{language}").write_text(code)
        cpp = [CMAKE["CMAKE_CXX_COMPILER"], "-std=c++20"]
        self.call(
            *(cpp if language == "cpp" else [CMAKE["CMAKE_C_COMPILER"]]),
            *(f"main.{language}", "-Wall", "-Werror", f"-I{SOURCE}/runtime/include"),
            *(f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lkweld"),
        )
        return self.scratch / "a.out"

    def spirv_of_example(self):
        clang = [CMAKE["KWELD_CLANG"], "--no-default-config", "-target", "spir64", "-O2"]
        self.call(*clang, "-emit-llvm", "-c", EMBEDDING / "kernels.cl", "-o", "kernels.bc")
        self.call(CMAKE["KWELD_LLVM_SPIRV"], "kernels.bc")
        return self.scratch / "kernels.spv"

    def help_pages(self, command=()):
        """Each command, as a tuple of words, with what --help prints for it."""
        page = self.call(KWELD, *command, "--help").stdout
        pages = {command: page}
        listed = page.partition("SUBCOMMANDS:")[2].partition("Example:")[0]
        for name in re.findall(r"^  ([a-z][\w-]*)", listed, re.M):
            pages |= self.help_pages((*command, name))
        return pages


def flags_in(page):
    columns = re.findall(r"^ {2,12}(-\w,)? *(--?[\w-]+)", page.partition("Example:")[0], re.M)
    return {flag.rstrip(",") for pair in columns for flag in pair if flag}
