"""The check of the folders' order fails on each way to spell a wrong include."""

import shutil
import unittest

from support import CMAKE, SOURCE, Case

WRONG = [
    ("jit/legality/edges.cpp", '"jit/cost/estimate.h"', "may not include"),
    ("jit/legality/edges.cpp", '"../cost/estimate.h"', "may not include"),
    ("jit/legality/edges.cpp", '"jit/legality/../cost/estimate.h"', "may not include"),
    ("runtime/model/device.h", '"plan.h"', "may not include"),
    ("runtime/model/device.h", '"runtime/model/plan.h"', "include each other"),
    ("runtime/include/kweld/range.hpp", "<kweld/queue.hpp>", "include each other"),
    ("runtime/execute/engine.cpp", "<kweld/queue.hpp>", "may not include"),
    ("runtime/record/recorder.cpp", "<CL/cl.h>", "may not include"),
]


class Includes(Case):
    def test_a_wrong_include_fails_the_build(self):
        for folder in ["cache", "cmake", "jit", "passes", "runtime", "support", "tools"]:
            shutil.copytree(SOURCE / folder, self.scratch / folder)
        check = [CMAKE["CMAKE_COMMAND"], "-P", "cmake/check_includes.cmake"]
        self.call(*check)
        for name, header, complaint in WRONG:
            with self.subTest(f"{name}: {header}"):
                file = self.scratch / name
                file.write_text(f"{(SOURCE / name).read_text()}#include {header}\n")
                words = self.call(*check, status=1).stderr.split()
                shutil.copy(SOURCE / name, file)
                self.assertIn(complaint, " ".join(words))


if __name__ == "__main__":
    unittest.main()
