"""A project that takes kweld's sources from a git URL."""

import os
import shutil
import unittest

from support import BUILD, CMAKE, SOURCE, Case

PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(user CXX)
include(FetchContent)
FetchContent_Declare(kweld GIT_REPOSITORY "${url}" GIT_TAG main)
FetchContent_MakeAvailable(kweld)
add_executable(program fuse_two_kernels.cpp)
target_link_libraries(program PRIVATE kweld::kweld)
"""


class FetchContent(Case):
    def publish_the_working_tree(self):
        """Commits it to a new repository, so that changes count before they are committed."""
        files = self.call("git", "-C", SOURCE, "ls-files", "-co", "--exclude-standard", "-z")
        for name in filter(lambda name: (SOURCE / name).is_file(), files.stdout.split("\0")):
            (self.scratch / "origin" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(SOURCE / name, self.scratch / "origin" / name)
        git = ["git", "-C", "origin", "-c", "user.name=test", "-c", "user.email=test@localhost"]
        self.call(*git, "init", "--initial-branch=main")
        self.call(*git, "add", "--all")
        self.call(*git, "commit", "--no-gpg-sign", "--no-verify", "--message=Everything")
        return (self.scratch / "origin").as_uri()

    def test_a_project_builds_the_library_and_fuses_with_it(self):
        if not (SOURCE / ".git").exists() or CMAKE["CMAKE_GENERATOR"] != "Ninja":
            self.skipTest("this needs a git checkout and Ninja")
        (self.scratch / "CMakeLists.txt").write_text(PROJECT)
        shutil.copy(SOURCE / "examples/fuse_two_kernels.cpp", self.scratch)
        inherited = ("C_COMPILER", "CXX_COMPILER", "PREFIX_PATH", "MAKE_PROGRAM")
        self.call(
            *(CMAKE["CMAKE_COMMAND"], "-B", "build", "-G", "Ninja"),
            f"-Durl={self.publish_the_working_tree()}",
            *(f"-DCMAKE_{name}={CMAKE.get(f'CMAKE_{name}', '')}" for name in inherited),
            f"-DKWELD_LIBDEVICE={CMAKE['KWELD_LIBDEVICE']}",
            *("-DCMAKE_BUILD_TYPE=Unoptimized", "-DCMAKE_UNITY_BUILD=ON"),
            *(f"-DKWELD_{part}=OFF" for part in ("LEVEL_ZERO", "ONEDNN", "CLBLAST")),
        )
        ninja = [CMAKE["CMAKE_MAKE_PROGRAM"], "-C", "build"]
        self.call(*ninja, f"-j{os.cpu_count()}", "program")

        # The compiler takes minutes to build, and the same sources give the same compiler. So the
        # one at hand is put where the project's default target would have put it.
        compiler = "_deps/kweld-build/bin/kweld-jit"
        built_by_default = self.call(*ninja, "-t", "inputs", "all").stdout.split()
        self.assertIn(compiler, built_by_default)
        self.assertEqual([name for name in built_by_default if name.endswith("_test")], [])
        (self.scratch / "build" / compiler).parent.mkdir(exist_ok=True)
        (self.scratch / "build" / compiler).symlink_to(BUILD / "bin/kweld-jit")

        output, *counts = self.counts_of("build/program", PATH="/usr/bin:/bin")
        self.assertIn("out[10] = 30\n", output)
        self.assertEqual(counts, [2, 1])


if __name__ == "__main__":
    unittest.main()
