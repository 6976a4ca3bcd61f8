"""The code in the README and the manual.

C and C++ with a main() is compiled and run. Other code is quoted from a file that the build
compiles or the tests run; a line `// ...` skips some of it. Commands are checked against --help.
"""

import json
import re
import unittest

from support import SOURCE, Case, flags_in

PAGES = [*SOURCE.glob("README.md"), *sorted(SOURCE.glob("docs/*.md"))]
QUOTABLE = {
    "c": (".c", ".h"),
    "cpp": (".cpp", ".hpp", ".h", ".def"),
    "cmake": (".txt", ".cmake", ".py"),
    "python": (".py",),
}
CHECKED = {*QUOTABLE, "sh", "json"}
PROSE = {"", "text"}


def blocks(*languages):
    for page in PAGES:
        text = page.read_text()
        for found in re.finditer(r"^( *)```(\w*)\n(.*?)^\1```", text, re.M | re.S):
            if not languages or found[2] in languages:
                line = text.count("\n", 0, found.start()) + 1
                yield f"{page.name}:{line}", found[2], found[3]


def squeezed(code):
    return "".join(code.split())


def is_quoted_from(code, text):
    position = 0
    for piece in re.split(r"^\s*(?://|#|/\*) \.\.\..*$", code, flags=re.M):
        position = text.find(squeezed(piece), position)
        if position < 0:
            return False
    return True


def sources(*endings):
    folders = ["cache", "cmake", "examples", "jit", "passes", "runtime", "support", "test", "tools"]
    files = (file for folder in folders for file in (SOURCE / folder).rglob("*"))
    return [file.read_text() for file in files if file.suffix in endings]


class Docs(Case):
    def test_every_block_is_in_a_language_that_is_checked(self):
        unknown = [place for place, language, _ in blocks() if language not in CHECKED | PROSE]
        self.assertEqual(unknown, [])

    def test_programs_compile_and_run(self):
        for place, language, code in blocks("c", "cpp"):
            if "int main(" not in code:
                continue
            with self.subTest(place):
                self.call(self.compile(language, code))

    def test_excerpts_are_quoted_from_code_that_is_built(self):
        texts = {name: list(map(squeezed, sources(*ends))) for name, ends in QUOTABLE.items()}
        excerpts = [block for block in blocks(*QUOTABLE) if "int main(" not in block[2]]
        self.assertNotEqual(excerpts, [])
        unquoted = [
            place
            for place, language, code in excerpts
            if not any(is_quoted_from(code, text) for text in texts[language])
        ]
        self.assertEqual(unquoted, [])

    def test_json_parses_and_a_job_is_the_one_that_the_tests_fuse(self):
        jobs = [json.loads(text) for text in sources(".json")]
        for place, _, code in blocks("json"):
            with self.subTest(place):
                if "programs" in (document := json.loads(code)):
                    self.assertIn(document, jobs)

    def test_commands_and_their_flags_exist(self):
        pages = self.help_pages()
        for place, _, code in blocks("sh"):
            with self.subTest(place):
                self.call("bash", "-n", "-c", code)
                lines = re.sub(r"(^|\s)#.*", "", code.replace("\\\n", " "), flags=re.M)
                for call in re.findall(r"(?:^|[\s(]|bin/)kweld +([^|;&)\n]*)", lines):
                    words = call.partition(" -- ")[0].split()
                    command = max((c for c in pages if tuple(words[: len(c)]) == c), key=len)
                    self.assertTrue(command or words[0].startswith("-"), call)
                    flags = {word.partition("=")[0] for word in words if word.startswith("-")}
                    self.assertLessEqual(flags, flags_in(pages[command]), call)

    def test_variables_and_constants_exist(self):
        code = sources(".def", ".h", ".hpp", ".txt", ".cmake", ".sh")
        code += [(SOURCE / file).read_text() for file in ("CMakeLists.txt", "tools/dev")]
        known = set(re.findall(r"KWELD_[A-Z_]+", "".join(code)))
        for page in PAGES:
            named = set(re.findall(r"KWELD_[A-Z_]*[A-Z]\b", page.read_text()))
            self.assertEqual(named - known, set(), page.name)

    def test_every_field_of_the_statistics_is_described(self):
        table = (SOURCE / "runtime/config/stats.def").read_text()
        fields = {"refusals", *re.findall(r"^KWELD_COUNTER\((\w+)", table, re.M)}
        section = (SOURCE / "docs/api.md").read_text().partition("## Statistics")[2]
        self.assertEqual(set(re.findall(r"^\| `(\w+)`", section.partition("##")[0], re.M)), fields)

    def test_links_lead_to_files(self):
        for page in PAGES:
            targets = re.findall(r"\[[^\]\n]+\]\((?!https?:)([\w./-]+)[)#]", page.read_text())
            self.assertEqual([t for t in targets if not (page.parent / t).exists()], [], page.name)


if __name__ == "__main__":
    unittest.main()
