"""The package, unpacked far from the checkout, as on a machine that lacks the toolchain."""

import json
import re
import shlex
import shutil
import unittest
from pathlib import Path

from support import BUILD, CMAKE, SOURCE, TOOLCHAIN, Case


class Package(Case):
    def setUp(self):
        super().setUp()
        # This generator lays out what the archive would hold, and spares compressing it.
        cpack = [CMAKE["CMAKE_CPACK_COMMAND"], "--config", BUILD / "CPackConfig.cmake"]
        self.call(*cpack, "-G", "External", "-D", "CPACK_EXTERNAL_ENABLE_STAGING=ON", "-B", "made")
        (staged,) = (self.scratch / "made").glob("**/bin/kweld")
        self.prefix = staged.parents[1].rename(self.scratch / "moved here")
        self.examples = self.prefix / "share/doc/kweld/examples"
        self.variables["PATH"] = "/usr/bin:/bin"
        self.variables.pop("LD_LIBRARY_PATH", None)

    def test_the_moved_package_works_alone(self):
        for check in (
            self.has_its_documents,
            self.names_no_folder_of_the_build,
            self.loads_only_its_own_libraries,
            self.gives_the_licence_of_each_bundled_file,
            self.gives_the_licence_of_libdevice,
            self.runs_a_program_under_the_layer,
            self.reads_spirv_without_the_toolchain,
            self.replaces_a_loader_that_ignores_layers,
            self.benches_without_the_clients,
            self.builds_the_examples_as_shipped,
            self.builds_a_c_example_with_pkg_config,
        ):
            with self.subTest(check.__name__):
                check()

    def has_its_documents(self):
        for file in ("man/man1/kweld.1", "bash-completion/completions/kweld", "doc/kweld/NOTICE"):
            self.assertGreater((self.prefix / "share" / file).stat().st_size, 500)

    def binaries(self):
        return [*self.prefix.glob("bin/kweld*"), *self.prefix.glob("lib/*.so")]

    def names_no_folder_of_the_build(self):
        texts = [file.read_text() for file in self.prefix.glob("lib/cmake/kweld/*")]
        texts += [self.call(CMAKE["CMAKE_READELF"], "-d", *self.binaries()).stdout]
        for folder in (SOURCE, BUILD, *([TOOLCHAIN] if CMAKE["KWELD_BUNDLE"] == "ON" else [])):
            self.assertNotIn(f"{folder}/", "".join(texts))

    def skip_unless_bundled(self):
        if CMAKE["KWELD_BUNDLE"] != "ON":
            self.skipTest("the build does not bundle its libraries")

    def loads_only_its_own_libraries(self):
        self.skip_unless_bundled()
        for binary in self.binaries():
            listing = self.call("ldd", binary)
            self.assertNotIn("not found", listing.stdout + listing.stderr)
            for name, path in re.findall(r"(\S+) => (.*) \(", listing.stdout):
                if not re.match(r"lib(c|dl|m|pthread|rt|gcc_s|stdc\+\+)\.so", name):
                    self.assertIn(self.prefix, Path(path).resolve().parents, f"{binary}: {name}")

    def gives_the_licence_of_each_bundled_file(self):
        self.skip_unless_bundled()
        packages = [json.loads(file.read_text()) for file in TOOLCHAIN.glob("conda-meta/*.json")]
        if not packages:
            self.skipTest("only conda's packages declare their licences")
        package_of = {
            file.partition("/")[2]: package for package in packages for file in package["files"]
        }
        notice = (self.prefix / "share/doc/kweld/NOTICE").read_text()
        for file in filter(Path.is_file, self.prefix.glob("lib/kweld/**/*")):
            package = package_of[file.name]
            name, licence = file.name.partition(".so")[0], package["license"]
            self.assertGreater(len(self.licence_texts(package["name"])), 500, package["name"])
            self.assertRegex(notice, rf" {re.escape(name)} .* {re.escape(licence)}\n")

    def licence_texts(self, package):
        files = (self.prefix / "share/doc/kweld/licenses" / package).rglob("*")
        return "".join(file.read_text(errors="replace") for file in files if file.is_file())

    def gives_the_licence_of_libdevice(self):
        if not Path(CMAKE["KWELD_LIBDEVICE"]).is_file():
            self.skipTest("the build has no libdevice")
        self.assertRegex(self.licence_texts("libdevice"), "(?s)Attachment A.*libdevice.10.bc")

    def runs_a_program_under_the_layer(self):
        kweld = self.prefix / "bin/kweld"
        client = shutil.copy(BUILD / "clients/plain/chain8", self.scratch)
        self.call(kweld, "run", "--stats", "run.json", "--", client, KWELD_COMPILE="blocking")
        stats = json.loads((self.scratch / "run.json").read_text())
        self.assertGreater(stats["compilations"], 0)
        self.assertLess(stats["kernels_launched"], stats["kernels_submitted"] / 2)
        doctor = self.call(kweld, "doctor", LD_LIBRARY_PATH=self.loader_folder())
        for helper in ("kweld-jit", "kweld-prepare"):
            self.assertIn(f"{self.prefix}/bin/{helper} answers", doctor.stdout)
        self.assertIn(f"{self.scratch}/loader/libOpenCL.so.1 takes layers", doctor.stdout)

    def reads_spirv_without_the_toolchain(self):
        self.skip_unless_bundled()
        job = (self.examples / "embedding/job.json").read_text()
        (self.scratch / "job.json").write_text(
            job.replace("kernels.cl", self.spirv_of_example().name)
        )
        tracing = {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": self.scratch / "trace"}
        done = self.call(self.prefix / "bin/kweld", "fuse", "job.json", **tracing)
        self.assertEqual([step["launches"] for step in json.loads(done.stdout)["steps"]], [[0, 1]])
        traces = "".join(file.read_text() for file in self.scratch.glob("trace.*"))
        self.assertTrue(re.search("initialize program: .*llvm-spirv-19", traces))
        self.assertEqual(re.findall(f".*{re.escape(str(TOOLCHAIN))}/.*", traces), [])

    def replaces_a_loader_that_ignores_layers(self):
        self.skip_unless_bundled()
        loader = self.loader_folder() / "libOpenCL.so.1"
        loader.write_bytes(loader.read_bytes().replace(b"OPENCL_LAYERS", b"OPENCL_LAYERX"))
        program = ["sh", "-c", 'readlink "$LD_PRELOAD"']
        done = self.call(
            self.prefix / "bin/kweld", "run", "--", *program, LD_LIBRARY_PATH=loader.parent
        )
        self.assertEqual(done.stdout, f"{self.prefix}/lib/kweld/libOpenCL.so.1\n")
        doctor = self.call(self.prefix / "bin/kweld", "doctor", LD_LIBRARY_PATH=loader.parent)
        self.assertIn(
            f"{loader} ignores layers, so `kweld run` gives programs {done.stdout}", doctor.stdout
        )

    def benches_without_the_clients(self):
        bench = [self.prefix / "bin/kweld", "bench", "--quick"]
        said = self.call(*bench, "--suite", "clients", status=1).stderr
        self.assertIn("kweld: clients: it needs a checkout", said)
        # With no device, the other suites fail at once.
        said = self.call(*bench, status=1, KWELD_DEVICE="opencl:99").stderr
        (line,) = re.findall(".*clients.*", said)
        self.assertRegex(line, "^Skipping clients: it needs a checkout")

    def compiler(self, name, fallback):
        """The system's own, if it has one, since it may be older than the toolchain's."""
        return shutil.which(name, path=self.variables["PATH"]) or CMAKE[fallback]

    def builds_the_examples_as_shipped(self):
        self.call(
            *(CMAKE["CMAKE_COMMAND"], "-S", self.examples, "-B", "build"),
            *("-G", CMAKE["CMAKE_GENERATOR"]),
            f"-DCMAKE_C_COMPILER={self.compiler('gcc', 'CMAKE_C_COMPILER')}",
            f"-DCMAKE_MAKE_PROGRAM={CMAKE['CMAKE_MAKE_PROGRAM']}",
            f"-DCMAKE_CXX_COMPILER={self.compiler('g++', 'CMAKE_CXX_COMPILER')}",
            f"-DCMAKE_PREFIX_PATH={self.prefix}",
        )
        self.call(CMAKE["CMAKE_COMMAND"], "--build", "build")
        output, *counts = self.counts_of(
            "build/fuse_two_kernels", LD_LIBRARY_PATH=self.loader_folder()
        )
        self.assertIn("out[10] = 30\n", output)
        self.assertEqual(counts, [2, 1])
        done = self.call("build/embedding/compile_only", self.spirv_of_example())
        self.assertIn("2 launches run as one kernel", done.stdout)

    def loader_folder(self):
        """Stands in for the OpenCL loader that a machine with a driver has."""
        (self.scratch / "loader").mkdir(exist_ok=True)
        shutil.copy(CMAKE["KWELD_OPENCL_LOADER"], self.scratch / "loader/libOpenCL.so.1")
        return self.scratch / "loader"

    def builds_a_c_example_with_pkg_config(self):
        if not shutil.which("pkg-config", path=self.variables["PATH"]):
            self.skipTest("pkg-config is not installed")
        search = {"PKG_CONFIG_PATH": self.prefix / "lib/pkgconfig"}
        flags = shlex.split(self.call("pkg-config", "--cflags", "--libs", "kweld", **search).stdout)
        gcc = [self.compiler("gcc", "CMAKE_C_COMPILER"), "-std=c99", "-pedantic-errors"]
        self.call(*gcc, self.examples / "embedding/compile_only.c", *flags)
        done = self.call("./a.out", self.spirv_of_example(), LD_LIBRARY_PATH=self.prefix / "lib")
        self.assertIn("2 launches run as one kernel", done.stdout)


if __name__ == "__main__":
    unittest.main()
