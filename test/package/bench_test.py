"""The clients suite of kweld bench: what it runs, reports and rejects, but never how fast."""

import json
import shutil
import unittest

from support import BUILD, KWELD, Case


def rows_by_table(output):
    (suite,) = json.loads(output)
    return {table["title"]: table["rows"] for table in suite["tables"]}


class Clients(Case):
    def test_a_growth_program_has_its_figures_at_both_sizes(self):
        only = ["--only", "many_host_ptr_buffers", "--only", "launch_cost_st*/small"]
        tables = rows_by_table(self.call(KWELD, "bench", "--quick", "--json", *only).stdout)
        small, large = tables["Programs with many objects"]
        self.assertEqual([small["size"], large["size"]], ["small", "large"])
        self.assertEqual([large["launches"], large["reach the driver"]], [1, 1])
        self.assertAlmostEqual(large["speed-up"], large["plain"] / large["warm cache"])
        (growth,) = tables["Growth with ten times the objects"]
        self.assertAlmostEqual(growth["plain grows"], large["plain"] / small["plain"])
        (host,) = tables["The host's time for each launch of a steady loop"]
        self.assertAlmostEqual(host["kweld's own"], host["warm cache"] - host["plain"])

    def test_a_name_that_matches_nothing_is_refused(self):
        said = self.call(KWELD, "bench", "--only", "chain9", status=1).stderr
        self.assertIn("no program for this device is named chain9", said)

    def kweld_with_clients(self, table="timed", **scripts):
        """A copy of kweld whose clients are these shell scripts. None is one not installed."""
        for folder in ("bin", "clients/plain"):
            (self.scratch / folder).mkdir(parents=True)
        (self.scratch / "lib").symlink_to(BUILD / "lib")
        clients = self.scratch / "clients"
        (clients / "plain/which_device").symlink_to(BUILD / "clients/plain/which_device")
        for name, script in scripts.items():
            if script is None:
                continue
            (clients / name).write_text(f"#!/bin/sh\n{script}\n")
            (clients / name).chmod(0o700)
        lines = [f"{name} | {table} | small | {name} | 1 | 2 | same\n" for name in scripts]
        (clients / "programs.txt").write_text("".join(lines))
        return shutil.copy(KWELD, self.scratch / "bin")

    def test_a_wrong_or_failing_program_fails_the_command_but_not_the_others(self):
        kweld = self.kweld_with_clients(
            wrong_once='echo "checksum $KWELD_COMPILE"',
            crashes='[ -z "$KWELD_REPORT_DIR" ] || kill -ABRT $$',
            greedy='[ -z "$KWELD_REPORT_DIR" ] || dd if=/dev/zero of=/dev/null bs=200M count=1',
        )
        done = self.call(kweld, "bench", "--suite", "clients", "--quick", "--json", status=1)
        self.assertIn("wrong_once/small: it gave other results under kweld", done.stderr)
        self.assertRegex(done.stderr, "crashes/small: .* ended with signal 6 under kweld")
        ((row,),) = rows_by_table(done.stdout).values()
        self.assertEqual(row["program"], "greedy")
        self.assertGreater(row["peak memory"], 4)

    def test_the_corpus_has_a_row_for_each_program_and_counts_what_is_refused(self):
        chain = f"{BUILD}/clients/plain/chain8 256 3"
        kweld = self.kweld_with_clients(
            "applications",
            fuses=chain,
            excluded=f"KWELD_EXCLUDE=add {chain}",
            varies='echo "checksum $$"',
            wrong_once='echo "checksum $KWELD_EXPLAIN"',
            absent=None,
        )
        done = self.call(kweld, "bench", "--only", "corpus/small", "--quick", "--json", status=1)
        self.assertIn("wrong_once/small: it gave other results under kweld", done.stderr)
        fuses, excluded, varies, total, absent = rows_by_table(done.stdout)["The corpus"]
        self.assertEqual([fuses["bits"], fuses["refused"], fuses["alone"]], ["same", 0, 0])
        self.assertEqual([excluded["refused"], excluded["alone"]], [0.5, 0.5])
        self.assertEqual(excluded["reasons"], "excluded_kernel 16")
        self.assertEqual(varies["bits"], "vary without kweld")
        self.assertEqual([total["launches"], total["refused"]], [64, 0.25])
        self.assertEqual([absent["program"], absent["size"]], ["absent", "skipped"])


if __name__ == "__main__":
    unittest.main()
