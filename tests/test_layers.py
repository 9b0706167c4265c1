"""The layers of lib use each other only as lib/CMakeLists.txt declares, and the interfaces stand on the public API."""

import re
import sys
import unittest
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
BUILD = Path(sys.argv.pop(1)).parents[1]

# Each layer's folder and the names of the layers that it uses, from the lowest.
DECLARED = {f"lib/{folder}": uses for folder, *uses in map(str.split, (BUILD / "layers.txt").read_text().splitlines())}
FOLDERS = {Path(folder).name: folder for folder in DECLARED} | {"runtime": "runtime", "kernels": "kernels_cl"}


def sources(folder):
    return sorted(path for path in (CHECKOUT / folder).rglob("*") if path.suffix in (".cpp", ".hpp", ".h"))


def includes(path):
    return re.findall(
        r'^#include ["<]((?:lib|runtime|kernels_cl|tools|tests|equirun)/.*)[">]', path.read_text(), re.MULTILINE
    )


def layer_of(path):
    holding = [folder for folder in FOLDERS.values() if path.startswith(f"{folder}/")]
    return max(holding, key=len, default=None)


def usable_from(folder):
    return {folder}.union(*(usable_from(FOLDERS[name]) for name in DECLARED.get(folder, [])))


def flags_in(code):
    strings = re.findall(r'"(?:[^"\\\n]|\\.)*"', re.sub(r"^\s*//.*|'\\?\"'", "", code, flags=re.MULTILINE))
    return [string for string in strings if re.search(r"(?<![-<!])--[a-z]", string)]


class LayersTest(unittest.TestCase):
    def test_each_layer_uses_only_lower_ones(self):
        lower = {"runtime", "kernels"}
        for folder, uses in DECLARED.items():
            self.assertLessEqual(set(uses), lower, folder)
            lower.add(Path(folder).name)

    def test_data_and_compute_know_nothing_of_each_other(self):
        for one, other in (("lib/data", "lib/compute"), ("lib/compute", "lib/data")):
            for folder in (folder for folder in DECLARED if folder.startswith(one)):
                self.assertEqual([each for each in usable_from(folder) if each.startswith(other)], [], folder)
        for path in sources("lib/data"):
            known = [each for each in includes(path) if re.match(r"(equirun/)?(runtime/|context|team)", each)]
            self.assertEqual(known, [], path)

    def test_includes_follow_the_layers(self):
        for path in sources("lib") + sources("runtime"):
            name = str(path.relative_to(CHECKOUT))
            private = [each for each in includes(path) if not each.startswith("equirun/")]
            if name.startswith(("lib/include/", "runtime/include/", "lib/bindings/adapters/")):
                self.assertEqual(private, [], name)
            elif not name.startswith("lib/bindings/"):
                self.assertIsNotNone(layer_of(name), name)
                self.assertEqual(
                    [each for each in private if layer_of(each) not in usable_from(layer_of(name))], [], name
                )

    def test_the_command_and_python_take_nothing_private_but_the_base(self):
        # Python must also ask the runtime whether its process was forked.
        for folder, more in (("tools/equirun", ()), ("lib/bindings/python", ("runtime/core/fork.hpp",))):
            self.assertTrue(sources(folder))
            for path in sources(folder):
                allowed = ("equirun/", "lib/base/", f"{folder}/", *more)
                self.assertEqual([each for each in includes(path) if not each.startswith(allowed)], [], path)

    def test_every_workload_has_the_same_parts(self):
        workloads = [folder for folder in DECLARED if folder.startswith("lib/workloads/")]
        self.assertGreaterEqual(len(workloads), 4)
        for folder in workloads:
            parts = {path.stem for path in (CHECKOUT / folder).iterdir()}
            self.assertLessEqual({"options", "reference", "device", "partition", "report", "cases"}, parts, folder)

    def test_the_library_names_no_flag(self):
        self.assertEqual(flags_in('say("try --min-df 1", \'"\', "a");'), ['"try --min-df 1"'])
        for path in sources("lib"):
            self.assertEqual(flags_in(path.read_text()), [], path)


if __name__ == "__main__":
    unittest.main()
