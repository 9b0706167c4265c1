"""Uses the report of `artmap fit` in headless Chromium. The first argument is the command's path."""

import csv
import random
import sys
import unittest
from pathlib import Path

from browser import CHROMIUM, DRIVER, ENTER, HOME, RIGHT, Browser
from command_case import CommandCase

SCRIPT = "</script><script>document.title='owned'</script>"
COMMENT = "<!--<script> {{data}} &amp; 電訊"
IMAGE = "<img src=x onerror=\"document.title='owned'\">"
LABELS = [SCRIPT, COMMENT, "long" * 50]


class ArtmapPageTest(CommandCase):
    @classmethod
    def setUpClass(cls):
        cls.page = Browser()
        cls.addClassCleanup(cls.page.close)

    def tearDown(self):
        self.assertEqual(self.page.complaints(), [])

    def open(self, table, rows, *flags):
        with open(table, "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
        self.run_command("artmap", "fit", table, *flags, "--report", "report.html")
        self.page.resize(1440, 900)
        self.page.call("/url", url=Path("report.html").resolve().as_uri())
        self.page.wait_for("document.querySelector('#outcome h2')")

    def count(self, selector):
        return self.page.run("return document.querySelectorAll(arguments[0]).length", selector)

    def focus(self, selector):
        self.page.run("document.querySelector(arguments[0]).focus()", selector)

    def assert_sound_on_a_phone(self):
        self.page.resize(380, 800)
        self.page.wait_for("document.querySelector('#map svg').getBBox().width < 400")
        self.assertLessEqual(self.page.run("return document.documentElement.scrollWidth"), 380)
        self.assertNotRegex(self.page.run("return document.body.innerText"), "NaN|undefined|null|Infinity")

    def test_classes_with_hostile_labels(self):
        noise = random.Random(1).random
        rows = [[10 * (row % 3) + noise(), noise(), 7, LABELS[row % 3]] for row in range(90)]
        self.open("<i>&amp;.csv", [[IMAGE, "noise", "constant", "kind"], *rows], "--folds", "3")
        page = self.page

        self.assertEqual(page.texts("h1"), ["<i>&amp;.csv"])
        self.assertCountEqual(page.texts("#groups button"), LABELS)
        self.assertEqual(page.texts("tbody th"), page.texts("#groups button"))
        self.assertIn(IMAGE, page.run("return [...document.querySelector('#up').options].map(e => e.text)"))
        self.assertEqual((self.count("img, i"), self.count("script"), self.count("[src], [href]")), (0, 2, 0))
        self.assertNotEqual(page.run("return document.title"), "owned")

        counts = [int(text) for text in page.texts("td.right, td.wrong")]
        right = sum(int(text) for text in page.texts("td.right"))
        self.assertEqual((sum(counts), len(page.texts("td.recall"))), (90, 3))
        self.assertEqual(page.texts("#figures dd")[0], f"{right / 90:.1%}")
        self.assertEqual(page.texts("#figures dt + dd")[-1], str(self.count("#map ellipse")))

        self.focus("#groups button")
        page.press(ENTER)
        self.assertEqual(self.count("#map circle:not(.faded)"), 30)
        self.focus("#map")
        page.press(HOME)
        self.assertEqual(page.texts("#tip bdi")[0], page.texts("[aria-pressed=true]")[0])
        page.click("[aria-pressed=true]")
        self.assertEqual(self.count("#map circle:not(.faded)"), 90)

        self.focus("#across")
        page.press(*"con")
        self.assertEqual(page.texts("#map .title")[1], "constant")
        self.assert_sound_on_a_phone()

        page.run("document.head.append(Object.assign(document.createElement('style'), {textContent: 'a {}'}))")
        self.assertIn("Content Security Policy", "".join(page.complaints()))

    def test_regression_on_one_feature(self):
        noise = random.Random(2).random
        rows = [[3 * x + noise(), x] for x in (10 * noise() for _ in range(60))]
        self.open("line.csv", [["height", "x"], *rows], "--target", "height", "--folds", "3")
        page = self.page

        self.assertEqual(page.texts("#figures dt"), ["RMSE", "RMSE", "Categories"])
        self.assertEqual(page.texts("select, table"), [])
        self.assertEqual(page.texts("#map .title"), ["Rows in the category", "x"])
        self.assertEqual(page.texts("#residuals .title"), ["Predicted: height", "True: height"])
        self.assertEqual(self.count("#residuals circle"), 60)

        self.focus("#residuals")
        page.press(RIGHT)
        self.assertAlmostEqual(float(page.texts("#tip bdi")[0]), min(rows)[0], delta=0.01)
        self.focus("#curve")
        page.press(RIGHT)
        self.assertRegex(page.texts("#tip b")[0], r"^After \d+ rows?$")
        self.assert_sound_on_a_phone()


if __name__ == "__main__":
    if not (CHROMIUM and DRIVER):
        print("SKIPPED: the ARTMAP report page, as Chromium or its driver is not installed")
        sys.exit(77)
    unittest.main()
