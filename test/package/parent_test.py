"""`kweld run` as a parent: its program meets signals and folders as it would alone."""

import os
import pty
import select
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

from support import BUILD, KWELD, Case

# Prints the number of each signal that it is told to catch, as often as that arrives.
CATCHER = """
import os, signal, sys
reader, writer = os.pipe()
os.set_blocking(writer, False)
signal.set_wakeup_fd(writer)
for number in sys.argv[1:]:
    signal.signal(int(number), lambda *_: None)
print(os.getpid(), flush=True)
while True:
    print(os.read(reader, 1)[0], flush=True)
"""

# kweld takes signals in the order of their numbers, so this one, sent last, arrives last.
LAST = signal.SIGRTMAX
CATCHABLE = sorted(signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP, LAST})


def status_of(pid):
    """Its state, then its parent. One that is gone counts as a zombie."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    except OSError:
        return ["Z", "0"]


def state_of(pid):
    return status_of(pid)[0]


def children_of(pid):
    everyone = [int(name) for name in os.listdir("/proc") if name.isdigit()]
    return [each for each in everyone if status_of(each)[1] == str(pid)]


class Signals(Case):
    def start(self, *caught, through=(), **how):
        numbers = [str(int(number)) for number in (*caught, LAST)]
        self.kweld = subprocess.Popen(
            [KWELD, "run", "--", *through, sys.executable, "-c", CATCHER, *numbers],
            env=self.variables | {"TMPDIR": self.scratch},
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            **(how or {"process_group": 0}),
        )
        self.enterContext(self.kweld)
        self.addCleanup(self.kweld.kill)
        self.program = self.next_number()

    def next_number(self):
        self.assertTrue(select.select([self.kweld.stdout], [], [], 30)[0], "nothing arrived")
        return int(self.kweld.stdout.readline())

    def assert_arrives_once(self, number):
        self.assertEqual(self.next_number(), number)
        os.kill(self.kweld.pid, LAST)
        self.assertEqual(self.next_number(), LAST)

    def wait_until(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            self.assertLess(time.monotonic(), deadline, "it never happened")
            time.sleep(0.01)

    def test_every_signal_arrives_once_whether_sent_to_the_group_or_to_kweld(self):
        self.start(*CATCHABLE)
        for number in CATCHABLE:
            for send in (os.killpg, os.kill):
                with self.subTest(signal=number, by=send.__name__):
                    send(self.kweld.pid, number)
                    self.assert_arrives_once(number)

    def test_a_session_leader_passes_on_no_second_signal(self):
        self.start(signal.SIGTERM, start_new_session=True)
        for _ in range(10):
            os.killpg(self.kweld.pid, signal.SIGTERM)
            self.assert_arrives_once(signal.SIGTERM)

    def test_a_signal_for_each_process_in_turn_arrives_once(self):
        self.start(signal.SIGTERM)
        for pid in [*children_of(self.kweld.pid), self.kweld.pid]:
            os.kill(pid, signal.SIGTERM)
        self.assert_arrives_once(signal.SIGTERM)

    def test_no_child_of_kweld_goes_by_its_name(self):
        self.start()
        children = children_of(self.kweld.pid)
        self.assertIn(self.program, children)
        for pid in children:
            self.assertNotIn("kweld", Path(f"/proc/{pid}/comm").read_text())
            self.assertNotIn(f"{KWELD}\0", Path(f"/proc/{pid}/cmdline").read_text())

    def test_a_program_that_leaves_the_group_still_gets_its_signals(self):
        self.start(signal.SIGTERM, through=["setsid"])
        os.killpg(self.kweld.pid, signal.SIGTERM)
        self.assert_arrives_once(signal.SIGTERM)

    def test_kweld_stops_and_continues_with_its_program(self):
        self.start()
        for stop, number, resume in (
            (os.killpg, signal.SIGTSTP, os.killpg),
            (os.kill, signal.SIGTSTP, os.kill),
            (os.killpg, signal.SIGTTIN, os.killpg),
            (os.killpg, signal.SIGSTOP, os.kill),
        ):
            stop(self.kweld.pid, number)
            self.wait_until(lambda: state_of(self.kweld.pid) == state_of(self.program) == "T")
            self.assertEqual(os.WSTOPSIG(os.waitpid(self.kweld.pid, os.WUNTRACED)[1]), number)
            resume(self.kweld.pid, signal.SIGCONT)
            os.kill(self.kweld.pid, LAST)
            self.assertEqual(self.next_number(), LAST)

    def test_a_program_that_is_stopped_and_continued_alone_leaves_kweld_running(self):
        self.start()
        os.kill(self.program, signal.SIGSTOP)
        self.wait_until(lambda: state_of(self.program) == "T")
        os.kill(self.program, signal.SIGCONT)
        os.kill(self.kweld.pid, signal.SIGTERM)
        self.assertEqual(self.kweld.wait(30), -signal.SIGTERM)
        self.assertEqual(list(self.scratch.glob("kweld-*")), [])

    def test_killing_kweld_leaves_no_process(self):
        self.start()
        children = children_of(self.kweld.pid)
        self.assertIn(self.program, children)
        self.kweld.kill()
        self.wait_until(lambda: all(state_of(pid) == "Z" for pid in children))

    def test_a_terminal_s_hang_up_and_interrupt_end_the_program(self):
        for number, act in (
            (signal.SIGHUP, lambda terminal: terminal.close()),
            (signal.SIGINT, lambda terminal: terminal.write(b"\x03")),
        ):
            child, descriptor = pty.fork()
            if child == 0:
                signal.signal(number, signal.SIG_DFL)
                os.execve(
                    KWELD, [KWELD, "run", "--", "sh", "-c", "echo; exec sleep 30"], self.variables
                )
            with open(descriptor, "r+b", buffering=0) as terminal:
                terminal.read(1)
                act(terminal)
                self.assertEqual(os.waitpid(child, 0)[1], number)

    def test_a_program_inherits_what_is_ignored_and_blocked(self):
        report = (
            "import signal as s; print(s.getsignal(1), s.getsignal(17), s.pthread_sigmask(0, []))"
        )
        inherit = ["env", "--ignore-signal=HUP,CHLD", "--block-signal=USR1"]
        plain = self.call(*inherit, sys.executable, "-c", report).stdout
        self.assertIn("SIGUSR1", plain)
        self.assertEqual(
            self.call(*inherit, KWELD, "run", "--", sys.executable, "-c", report).stdout, plain
        )


class Folders(Case):
    def test_a_bad_tmpdir_costs_neither_the_run_nor_its_statistics(self):
        (self.scratch / "file").touch()
        (self.scratch / "a b:c").mkdir()
        script = 'echo "$TMPDIR"; echo "$KWELD_REPORT_DIR"; exec "$0" 64 2'
        program = ["sh", "-c", script, BUILD / "clients/plain/chain8"]
        for bad in ("/absent", "/proc", "absent", self.scratch / "file", self.scratch / "a b:c"):
            with self.subTest(bad):
                done = self.call(KWELD, "run", "--stats", "stats", "--", *program, TMPDIR=bad)
                seen, used, *_ = done.stdout.splitlines()
                self.assertEqual(seen, str(bad))
                self.assertRegex(used, "^/tmp/kweld-[^/]*$")
                self.assertIn('"kernels_submitted": 24', (self.scratch / "stats").read_text())


if __name__ == "__main__":
    unittest.main()
