"""The commands of kweld, their help pages, and the examples of the C API."""

import html
import json
import re
import shlex
import shutil
import socket
import unittest

from support import BUILD, EMBEDDING, KWELD, Case, flags_in

JOB = (EMBEDDING / "job.json").read_text()

PRODUCT = """
#include <kweld/kweld.hpp>
#include <kweld/ops.hpp>
int main() {
  kweld::queue queue;
  const std::vector<float> ones(64, 1);
  const kweld::buffer a{ones};
  const kweld::buffer<float> c{kweld::range{64}};
  for (int i = 0; i < 3; ++i)
    kweld::ops::gemm(queue, c, a, a, {.m = 2, .n = 4, .k = 8}).wait();
}
"""


class Fuse(Case):
    def fuse(self, job, *flags, status=0):
        shutil.copy(EMBEDDING / "kernels.cl", self.scratch)
        (self.scratch / "job.json").write_bytes(job if isinstance(job, bytes) else job.encode())
        done = self.call(KWELD, "fuse", "job.json", *flags, status=status)
        return done.stderr if status else json.loads(done.stdout)

    def test_spirv_files_become_one_valid_module_with_an_argument_map(self):
        self.spirv_of_example()
        plan = self.fuse(JOB.replace("kernels.cl", "kernels.spv"), "--output", "new/folder")
        (step,) = plan["steps"]
        self.assertEqual(step["launches"], [0, 1])
        self.assertEqual(step["fused"]["internalized"], ["sum"])
        arguments = step["fused"]["arguments"]
        self.assertIn({"buffer": "out", "origin": "launch[1].argument[0].memory"}, arguments)
        self.assertIn({"bytes": "0000c03f", "origin": "launch[1].argument[2]"}, arguments)
        self.assertIn("launch[1].global[0]", " ".join(plan["guards"]))
        self.call("spirv-val", "--target-env", "spv1.2", step["fused"]["file"])

    def test_a_guard_against_overflow_is_written_as_defined(self):
        guards = " ".join(self.fuse(JOB)["guards"])
        self.assertIn("defined(", guards)
        self.assertNotIn(str(1 - 2**63), guards)

    def test_a_second_run_needs_no_compiler(self):
        first = self.fuse(JOB)
        self.assertEqual(self.json_of("fuse", "job.json", KWELD_JIT="/absent"), first)

    def test_a_device_of_this_machine_overrides_the_target(self):
        self.assertEqual(len(self.fuse(JOB, "--device", "opencl")["steps"]), 1)
        self.assertIn("opencl:99", self.fuse(JOB, "--device", "opencl:99", status=1))

    def test_other_spellings_of_a_job_mean_the_same(self):
        plan = self.fuse(JOB)
        for job in (
            "\ufeff" + JOB.replace("\n", "\r\n"),
            "// a comment\n" + JOB,
            JOB.replace("[1024]", "1.024e3"),
            JOB.replace('{"float": 1.5}', '{"bytes": "0000C03f"}'),
        ):
            self.assertEqual(self.fuse(job), plan)

    def test_a_float_is_not_taken_for_an_integer(self):
        kernels = (EMBEDDING / "kernels.cl").read_text()
        (self.scratch / "whole.cl").write_text(re.sub(r"float (?=\w+\))", "int ", kernels))
        job = JOB.replace("kernels.cl", "whole.cl")
        self.assertIn("but the parameter is an integer", self.fuse(job, status=1))
        self.assertEqual(len(self.fuse(job.replace('"float": 1.5', '"int": 2'))["steps"]), 1)

    def test_too_much_is_refused_before_any_program_is_read(self):
        absent = {"file": "absent.cl"}
        for key, many in (
            ("launches", [{}] * 100000),
            ("programs", {f"p{i}": absent for i in range(100000)}),
        ):
            job = json.loads(JOB) | {"programs": {"p": absent}, key: many}
            said = self.fuse(json.dumps(job), status=1)
            self.assertIn(f"{key}: at most 256 can be compiled at once, not 100000", said)

    def test_huge_limits_of_a_target_do_not_overflow(self):
        job = json.loads(JOB)
        job["target"] |= {"max_group_size": 2**62, "local_memory_bytes": 2**63 - 1}
        self.assertEqual(len(self.fuse(json.dumps(job))["steps"]), 1)
        job["launches"][0] |= {"global": [2**31, 2**31], "local": [2**31, 2**31]}
        self.assertIn("past the device's limits", self.fuse(json.dumps(job), status=1))

    def test_a_mistake_is_named_with_its_place(self):
        for old, new, message in (
            ('"discard"', '"dead"', "buffers.sum.dead: unknown key"),
            ('"kernel": "add"', '"kernel": "sub"', "launches[0]: the program has no kernel"),
            ('"kernel": "add"', '"kernel": "add", "kernel": "add"', '"kernel" appears twice'),
            ('"kernels.cl"', '"absent.spv"', "programs.p: cannot"),
            ('{"buffer": "out"}', '{"buffer": "x"}', "launches[1].arguments[0].buffer: must be"),
            ('"float": 1.5', '"double": 1.5', "argument 2 is a value of 8 bytes"),
            ('"float": 1.5', '"int": 2147483648', "to 2147483647, not 2147483648"),
            ('"float": 1.5', '"int": 2', "argument 2: it is an integer, but the parameter is"),
            ('"out"}', '"out", "offset": 8192}', "offset 8192 is past the end of its 4096 bytes"),
            ('"float": 1.5', '"float": 1e39', "range of a float"),
            ('"float": 1.5', '"bytes": "0000c03"', "two hexadecimal digits"),
            ("[1024]", "[-1]", "launches[0].global[0]: must be a whole number"),
            ("[1024]", '"1024"', "launches[0].global: must be a whole number"),
            ("[1024]", '[1024], "local": [7]', "does not divide"),
            ("[1024]", "[1024", "line 7"),
            ("[1024]", f"[{2**62}, {2**62}]", "launches[0]: the product of the global sizes"),
        ):
            with self.subTest(new):
                self.assertIn(message, self.fuse(JOB.replace(old, new), status=1))
        self.assertIn("UTF-16", self.fuse(JOB.encode("utf-16"), status=1))
        self.assertIn("too deeply", self.fuse("[" * 100000, status=1))


class Examples(Case):
    def test_the_small_runtime_fuses_on_its_own_queue(self):
        self.assertEqual(self.counts_of(BUILD / "bin/tiny_sycl"), ("out[10] = 100.5\n", 2, 1))
        stats = json.loads((self.scratch / "stats.json").read_text())
        self.assertEqual(stats["buffers_internalized"], 1)

    def test_one_compilation_serves_two_sizes(self):
        output, _, _ = self.counts_of(BUILD / "bin/compile_only", self.spirv_of_example())
        self.assertIn("2 launches run as one kernel over 1024 items", output)
        self.assertIn("2 launches run as one kernel over 4096 items", output)
        self.assertEqual(json.loads((self.scratch / "stats.json").read_text())["compilations"], 1)


class Explain(Case):
    def explain(self, *program, **variables):
        """The text and the page."""
        done = self.call(KWELD, "explain", "--html", "page.html", "--", *program, **variables)
        return done.stdout, (self.scratch / "page.html").read_text()

    def test_amounts_of_memory_are_in_a_unit_that_fits(self):
        for floats, size in ((100, "400 B"), (1024, "4.0 KiB"), (3 << 17, "1.5 MiB")):
            text, page = self.explain(BUILD / "clients/plain/chain8", str(floats), "1")
            self.assertIn(f"b0: {size},", page)
            self.assertRegex(text, r", [1-9]\d*\.\d [KM]iB of memory traffic saved")
            self.assertNotIn("Matrix products", text + page)

    def test_matrix_products_are_listed_once_with_the_reason_for_the_choice(self):
        program = self.compile("cpp", PRODUCT)
        text, page = self.explain("sh", "-c", '"$0" && "$0"', program, KWELD_GEMM="own")
        line = (
            "gemm 2x4x8 float: kweld's own kernel "
            "(not oneDNN: KWELD_GEMM passes it over; not CLBlast: KWELD_GEMM passes it over)"
        )
        self.assertIn(f"\nMatrix products\n  {line}\n", text)
        self.assertIn(f"<h2>Matrix products</h2>\n<ul><li>{line}</li>\n</ul>", html.unescape(page))
        self.assertEqual(text.count("gemm 2x4x8"), 1)


class Config(Case):
    def test_a_mistyped_name_is_reported_with_the_nearest_setting(self):
        for typed, meant in (
            ("KWELD_STIRCT", "KWELD_STRICT"),
            ("KWELD_device", "KWELD_DEVICE"),
            ("KWELD_CACHE_PATH", "KWELD_CACHE_DIR"),
            ("KWELD_ENABLE_FUSION_CACHING", "SYCL_ENABLE_FUSION_CACHING"),
            ("SYCL_ENABLE_FUSION_CACHE", "SYCL_ENABLE_FUSION_CACHING"),
            ("SYCL_WARNING_LEVEL", "SYCL_RT_WARNING_LEVEL"),
        ):
            self.assertEqual(
                self.call(KWELD, "config", **{typed: "1"}).stderr,
                f"kweld: {typed} is not a setting, and has no effect; did you mean {meant}?\n",
            )

    def test_a_name_like_no_other_gets_no_suggestion_and_the_builds_own_no_warning(self):
        report = self.json_of("config", "--json", KWELD_FOO="1", KWELD_BUILD_DIR="build")
        self.assertEqual(report["warnings"], ["KWELD_FOO is not a setting, and has no effect"])

    def test_commands_that_run_a_program_warn_of_a_mistyped_name_only(self):
        others = {"KWELD_BUILD_DIR": "b", "KWELD_TEST_DRIVER_DUMP": "d", "SYCL_ENABLE_PCI": "1"}
        warning = self.call(KWELD, "config", KWELD_STRCT="1").stderr.strip()
        for command in ("run", "explain", "bench"):
            done = self.call(KWELD, command, "--", "false", status=1, KWELD_STRCT="1", **others)
            self.assertEqual(re.findall(".*not a setting.*", done.stderr), [warning])

    def test_a_mistyped_device_or_url_names_itself_and_what_is_allowed(self):
        for name, value, allowed in (
            ("KWELD_DEVICE", "opnecl", "opencl, level_zero"),
            ("KWELD_CACHE_URL", "htp://:hunter2@127.0.0.1", "redis[s]://"),
        ):
            done = self.call(KWELD, "config", "--json", status=1, **{name: value})
            (problem,) = json.loads(done.stdout)["problems"]
            self.assertRegex(problem, f"^{name}.*{re.escape(allowed)}")
            self.assertNotIn("hunter2", done.stdout + done.stderr)
        self.call(KWELD, "config", KWELD_DEVICE="level_zero:7", KWELD_CACHE_URL="redis://127.0.0.1")


class Doctor(Case):
    def findings(self, status, level, **variables):
        report = self.json_of("doctor", "--json", status=status, **variables)
        self.assertEqual(report["healthy"], status == 0)
        for finding in report["checks"]:
            self.assertEqual(finding["fix"] is None, finding["status"] == "ok", finding)
        return {f["check"]: f["detail"] for f in report["checks"] if f["status"] == level}

    def test_a_sound_installation_passes_every_check(self):
        checks = {"settings", "opencl", "layer", "device", "disk_cache", "compiler", "fusion"}
        self.assertLessEqual(checks | {"preparer"}, set(self.findings(0, "ok")))

    def test_each_fault_is_found(self):
        (self.scratch / "file").touch()
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            problems = self.findings(
                1,
                "problem",
                KWELD_COMPILE="soon",
                KWELD_JIT="/absent/kweld-jit",
                KWELD_CACHE_DIR=self.scratch / "file/cache",
                KWELD_CACHE_URL=f"redis://:hunter2@127.0.0.1:{deaf.getsockname()[1]}",
            )
        self.assertEqual(set(problems), {"settings", "compiler", "disk_cache", "shared_cache"})
        self.assertRegex(problems["settings"], "KWELD_COMPILE.*blocking")
        self.assertNotIn("hunter2", problems["shared_cache"])

    def test_a_machine_without_drivers_is_told_so(self):
        problems = self.findings(1, "problem", OCL_ICD_VENDORS=self.scratch, KWELD_DEVICE="opencl")
        self.assertIn("no driver", problems["opencl"])

    def test_a_wrong_device_or_url_is_one_problem(self):
        for check, variables in (
            ("settings", {"KWELD_DEVICE": "opnecl:gpu"}),
            ("settings", {"KWELD_CACHE_URL": "htp://127.0.0.1"}),
            ("device", {"KWELD_DEVICE": "opencl:99"}),
        ):
            self.assertEqual(set(self.findings(1, "problem", **variables)), {check})

    def report_of_copy(self, folder, *more_files):
        for file in ("bin/kweld", "bin/kweld-jit", "lib/libkweld.so.0", *more_files):
            (self.scratch / folder / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(BUILD / file, self.scratch / folder / file)
        return self.call(f"{folder}/bin/kweld", "doctor", status=1, PATH="/usr/bin:/bin").stdout

    def test_a_missing_layer_is_found(self):
        self.assertRegex(self.report_of_copy("copy"), "problem +layer .*\n +Install kweld whole")

    def test_a_missing_or_broken_preparer_is_found(self):
        report = self.report_of_copy("copy", "lib/libkweld-layer.so")
        self.assertRegex(report, "problem +preparer .*copy/bin/kweld-prepare.*\n +Install kweld")
        shutil.copy("/bin/false", self.scratch / "copy/bin/kweld-prepare")
        report = self.call("copy/bin/kweld", "doctor", status=1, PATH="/usr/bin:/bin").stdout
        self.assertRegex(report, "problem +preparer .* did not start")

    def test_a_prefix_with_a_colon_must_be_moved(self):
        report = self.report_of_copy("a:b", "lib/libkweld-layer.so")
        self.assertRegex(report, "problem +layer .*\n +Move kweld")

    def test_kernels_that_do_not_fuse_are_a_problem_and_a_misspelt_name_a_warning(self):
        self.assertEqual(set(self.findings(1, "problem", KWELD_EXCLUDE="*")), {"fusion"})
        warning = self.findings(0, "warning", KWELD_STRCT="1")["settings"]
        self.assertRegex(warning, "KWELD_STRCT .* did you mean KWELD_STRICT")


class Reference(Case):
    def test_every_command_shows_an_example_of_itself_with_flags_that_exist(self):
        pages = self.help_pages()
        self.assertIn(("cache", "stats"), pages)
        for command, page in pages.items():
            with self.subTest(command):
                example = page.partition("Example:")[2]
                self.assertIn(" ".join(("kweld", *command)), example)
                words = shlex.split(example.partition(" -- ")[0].partition("|")[0])
                used = {word for word in words if word.startswith("--")}
                family = [text for name, text in pages.items() if name[: len(command)] == command]
                self.assertLessEqual(used, set().union(*map(flags_in, family)))

    def test_the_man_page_has_every_command_flag_and_variable(self):
        page = self.call(KWELD, "manual").stdout.replace("\\-", "-").replace("\\&", "")
        for command, text in self.help_pages().items():
            for word in (" ".join(("kweld", *command)), *flags_in(text)):
                self.assertIn(word, page)
        for setting in self.json_of("config", "--json")["settings"]:
            self.assertIn(setting["variable"], page)

    def test_values_are_named_for_what_they_are(self):
        page = self.call(KWELD, "manual").stdout.replace("\\-", "-").replace("\\&", "")
        pages = "".join(self.help_pages().values())
        for text in (page, pages):
            self.assertNotRegex(text, r"\b(TEXT|VALUE|UINT)\b")
            for words in ("--stats FILE", "--dump DIR", "--suite NAME", "The shell: bash"):
                self.assertIn(words, text)
        self.assertIn(".SS kweld completion SHELL\n", page)

    def test_a_mistyped_command_gets_a_suggestion_if_one_is_near(self):
        for words, meant in ((["docter"], "doctor"), (["cache", "stast"], "stats")):
            self.assertEqual(
                self.call(KWELD, *words, "--json", status=2).stderr,
                f"kweld: {words[-1]} is not a command; did you mean {meant}?\n",
            )
        self.assertNotIn("did you mean", self.call(KWELD, "xyzzy", status=2).stderr)

    def test_bash_completes_commands_flags_and_choices(self):
        script = self.call(KWELD, "completion", "bash").stdout
        script += 'COMP_WORDS=(kweld "$@") COMP_CWORD=$#; _kweld; echo "${COMPREPLY[*]}"'
        for words, expected in (
            (["doc"], "doctor"),
            (["cache", "ve"], "verify"),
            (["cache", "verify", "--json", "--r"], "--repair"),
            (["completion", ""], "bash"),
            (["fuse", "--output", ""], ""),
            (["run", "--", "program", "--h"], ""),
        ):
            self.assertEqual(self.call("bash", "-c", script, "-", *words).stdout.strip(), expected)


if __name__ == "__main__":
    unittest.main()
