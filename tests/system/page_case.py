"""What the tests of report pages share."""

import sys
import unittest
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
        self.page.resize(1440, 900)
        self.page.call("/url", url=Path("report.html").resolve().as_uri())
        self.page.wait_for("document.querySelector('.chart svg')")
        return report

    def count(self, selector):
        return self.page.run("return document.querySelectorAll(arguments[0]).length", selector)

    def focus(self, selector):
        self.page.run("document.querySelector(arguments[0]).focus()", selector)

    def assert_labels_stayed_text(self):
        self.assertEqual((self.count("img, i"), self.count("script"), self.count("[src], [href]")), (0, 2, 0))
        self.assertNotEqual(self.page.run("return document.title"), "owned")

    def assert_sound_on_a_phone(self, chart):
        self.page.resize(380, 800)
        self.page.wait_for(f"document.querySelector('{chart} svg').getBBox().width < 400")
        self.assertLessEqual(self.page.run("return document.documentElement.scrollWidth"), 380)
        self.assertNotRegex(self.page.run("return document.body.innerText"), "NaN|undefined|null|Infinity")


def main(name):
    if not (CHROMIUM and DRIVER):
        print(f"SKIPPED: the {name} report page, as Chromium or its driver is not installed")
        sys.exit(77)
    unittest.main()
