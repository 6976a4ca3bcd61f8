"""What users may rely on, against surface.txt. Adding to it is free; taking from it fails.

`surface_test.py --record` adds what is new to the list. It never removes a line.
"""

import json
import re
import sys
import unittest

from support import BUILD, CMAKE, EMBEDDING, KWELD, SOURCE, Case, flags_in

LIST = SOURCE / "test/package/surface.txt"
RECORD = "--record" in sys.argv

# The keys of these objects are data, not fields.
MAPS = {"refusals", "unavailable"}


def fields_of(value, path):
    if isinstance(value, list):
        return {field for item in value for field in fields_of(item, f"{path}[]")}
    if not isinstance(value, dict) or path.rpartition(".")[2] in MAPS:
        return set()
    own = {f"{path}.{key}" for key in value}
    return own.union(*(fields_of(item, f"{path}.{key}") for key, item in value.items()))


def c_declarations():
    header = (SOURCE / "runtime/include/kweld/kweld.h").read_text()
    header = re.sub(r"\s+", " ", re.sub(r"/\*.*?\*/", "", header, flags=re.S))
    lines = {f"constant {each}" for each in re.findall(r"KWELD_\w+ = \d+", header)}
    for result, name, parameters in re.findall(r"; KWELD_C_API (.*?)(\w+)\((.*?)\)(?=;)", header):
        types = re.sub(r"(?<=[ *])\w+(?=,|$)", "", parameters).replace(" ,", ",").strip()
        lines.add(f"function {result}{name}({types})")
    for name, body in re.findall(r"typedef struct (\w+) \{(.*?); \}", header):
        lines |= {f"struct {name} {i}:{field}" for i, field in enumerate(body.split(";"))}
    return lines


class Surface(Case):
    def exports(self, library):
        nm = [CMAKE["CMAKE_NM"], "--dynamic", "--defined-only", "--demangle"]
        listing = self.call(*nm, BUILD / "lib" / library).stdout
        return {name: kind for kind, name in re.findall(r"^\w+ (\w) (.*)$", listing, re.M)}

    def symbols(self):
        # Whether an inline function is emitted is the compiler's choice.
        return {
            f"symbol {library} {name}"
            for library in ("libkweld.so.0", "libkweld-layer.so")
            for name, kind in self.exports(library).items()
            if kind != "W"
        }

    def commands(self):
        pages = self.help_pages().items()
        return {
            " ".join(("command kweld", *command, flag)).strip()
            for command, page in pages
            for flag in ("", *flags_in(page) - {"-h", "--help"})
        }

    def names(self):
        settings = self.json_of("config", "--json")["settings"]
        reasons = (SOURCE / "runtime/model/reasons.def").read_text()
        return {f"variable {setting['variable']}" for setting in settings} | {
            f"refusal {name}" for name in re.findall(r"^KWELD_REASON\(\s*(\w+)", reasons, re.M)
        }

    def json_fields(self):
        program = ["--", BUILD / "clients/plain/chain8"]
        documents = {"fuse": self.json_of("fuse", EMBEDDING / "job.json")}
        self.call(KWELD, "run", "--stats", "stats.json", *program)
        documents["stats"] = json.loads((self.scratch / "stats.json").read_text())
        for command in ("config", "devices", "doctor", "cache stats", "cache list", "cache verify"):
            documents[command] = self.json_of(*command.split(), "--json")
        for command in ("cache export", "cache import"):
            documents[command] = self.json_of(*command.split(), "--json", "exported")
        documents["cache clear"] = self.json_of("cache", "clear", "--json")
        documents["tune"] = self.json_of("tune", "--json", "--quick", "--dry-run", "--only", "norm")
        return set().union(*(fields_of(doc, f"json {name}: ") for name, doc in documents.items()))

    def test_nothing_on_the_list_is_gone(self):
        present = self.symbols() | c_declarations() | self.commands()
        present |= self.names() | self.json_fields()
        listed = set(LIST.read_text().splitlines())
        if RECORD:
            LIST.write_text("".join(f"{line}\n" for line in sorted(listed | present)))
        self.assertEqual(sorted(listed - present), [])

    def test_the_libraries_export_only_their_own_names(self):
        ours = r"kweld_[a-z_]+$|((typeinfo|typeinfo name|vtable) for )?kweld::([a-z]|.*~)"
        self.assertEqual([n for n in self.exports("libkweld.so") if not re.match(ours, n)], [])
        self.assertEqual([n for n in self.exports("libkweld-layer.so") if n[:2] != "cl"], [])
        self.assertEqual([n for n in self.exports("libkweld-valkey.so") if "kweld" not in n], [])

    def test_the_soname_has_a_version(self):
        dynamic = self.call(CMAKE["CMAKE_READELF"], "-d", BUILD / "lib/libkweld.so").stdout
        self.assertRegex(dynamic, r"SONAME.*\[libkweld\.so\.0\]")


if __name__ == "__main__":
    unittest.main(argv=[word for word in sys.argv if word != "--record"])
