"""Runs the examples of the README and the manual, and holds the pages against the code."""

import inspect
import re
import textwrap
import unittest

from command_case import CommandCase
from manual_case import CHECKOUT, ManualExamples, blocks

import equirun

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


class ExamplesTest(ManualExamples, CommandCase):
    pages = {page.name: page.read_text() for page in PAGES}


class PagesTest(unittest.TestCase):
    def test_the_tutorial_quotes_its_files(self):
        def squeezed(text):
            return re.sub(r"\n +", "\n", textwrap.dedent(text))

        files = squeezed("".join(path.read_text() for path in CHECKOUT.glob("docs/kmeans/kmeans.*")))
        excerpts = blocks((CHECKOUT / "docs/kernels.md").read_text(), "c", "c++")
        self.assertEqual(len(excerpts), 4)
        for excerpt in excerpts:
            self.assertIn(squeezed(excerpt), files)

    def test_the_python_reference_has_every_public_name(self):
        names = set(equirun.__all__)
        for each in (getattr(equirun, name) for name in equirun.__all__):
            own = [base for base in getattr(each, "__mro__", ()) if base.__module__.startswith("equirun")]
            members = {name: member for base in own for name, member in vars(base).items() if name[0] != "_"}
            names |= {name for name, member in members.items() if "sklearn" not in type(member).__module__}
            for function in (each, *members.values()):
                if (
                    inspect.isfunction(function)
                    or hasattr(function, "get_params")
                    or hasattr(function, "__match_args__")
                ):
                    names |= set(inspect.signature(function).parameters)
        self.assertGreater(len(names), 100)
        page = (CHECKOUT / "docs/python.md").read_text()
        self.assertEqual({name for name in names - {"self"} if not re.search(rf"\b{name}\b", page)}, set())

    def test_the_line_to_install_has_every_library(self):
        needed = re.findall(
            r"^ *equirun_need_\w+\((\S+)", (CHECKOUT / "tools/packaging/dependencies.cmake").read_text(), re.M
        )
        self.assertGreater(len(needed), 15)
        for path in ("docs/install.md", "tools/packages.sh"):
            self.assertEqual(set(needed) - set((CHECKOUT / path).read_text().split()), set())

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for target, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
                with self.subTest(page=page.name, target=target):
                    path = page.parent / target if target else page
                    self.assertTrue(path.exists())
                    if anchor:
                        headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
                        self.assertIn(
                            anchor, [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
                        )
            if page != PAGES[0]:
                self.assertIn(f"(docs/{page.name})", PAGES[0].read_text())


if __name__ == "__main__":
    unittest.main()
