"""What the tests of report pages share."""

import html
import sys
import unittest
from contextlib import contextmanager
from pathlib import Path

from browser import CHROMIUM, DRIVER, Browser
from command_case import CommandCase

SCRIPT = "</script><script>document.title='owned'</script>"
COMMENT = "<!--<script> {{data}} &amp; 電訊"
IMAGE = "<img src=x onerror=\"document.title='owned'\">"
LABELS = [SCRIPT, COMMENT, "long" * 50]


class PageCase(CommandCase):
    @classmethod
    def setUpClass(cls):
        cls.page = Browser()
        cls.addClassCleanup(cls.page.close)

    def tearDown(self):
        self.assertEqual(self.page.complaints(), [])

    def open_report(self, *arguments):
        """Runs the command, and gives its JSON."""
        report = self.report(*arguments, "--report", "report.html")
        self.open_file("report.html")
        self.page.wait_for("document.querySelector('.chart svg')")
        return report

    def open_file(self, path):
        self.page.resize(1440, 900)
        self.page.call("/url", url=Path(path).resolve().as_uri())

    @contextmanager
    def in_a_notebook(self):
        """Reopens the report in a sandboxed frame that is hidden at first, as a notebook's background tab is."""
        page = self.page
        charts, figures = self.count(".chart svg"), page.texts("#figures dd")
        source = html.escape(Path("report.html").read_text(encoding="utf-8"))
        frame = f'<iframe hidden sandbox="allow-scripts" width="1200" height="800" srcdoc="{source}"></iframe>'
        Path("notebook.html").write_text(f'<!doctype html><meta charset="utf-8">{frame}', encoding="utf-8")
        self.open_file("notebook.html")
        page.run("document.querySelector('iframe').hidden = false")
        page.call("/frame", id=0)
        page.run("window.errors = []; addEventListener('error', (event) => errors.push(event.message))")
        page.wait_for(f"document.querySelectorAll('.chart svg').length === {charts}")
        self.assertEqual(page.texts("#figures dd"), figures)
        yield
        # Timers fire in order, so this one follows any that the page has set to save its state.
        page.run("return new Promise((done) => setTimeout(done, 400))")
        self.assertEqual(page.run("return [errors, location.href]"), [[], "about:srcdoc"])
        page.call("/frame", id=None)
        self.assertEqual(page.call("/url", "GET"), Path("notebook.html").resolve().as_uri())

    def count(self, selector):
        return self.page.run("return document.querySelectorAll(arguments[0]).length", selector)

    def focus(self, selector):
        self.page.run("document.querySelector(arguments[0]).focus()", selector)

    def assert_labels_stayed_text(self):
        self.assertEqual((self.count("img, i"), self.count("script"), self.count("[src], [href]")), (0, 2, 0))
        self.assertNotEqual(self.page.run("return document.title"), "owned")

    def assert_fits_a_phone(self, chart):
        self.page.resize(380, 800)
        self.page.wait_for(f"document.querySelector('{chart} svg').getBBox().width < 400")
        self.assertLessEqual(self.page.run("return document.documentElement.scrollWidth"), 380)
        self.assertNotRegex(self.page.run("return document.body.innerText"), "NaN|undefined|null|Infinity")


def main(name):
    if not (CHROMIUM and DRIVER):
        print(f"SKIPPED: the {name} report page, as Chromium or its driver is not installed")
        sys.exit(77)
    unittest.main()
