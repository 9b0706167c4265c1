"""Uses the report of `artmap fit` in headless Chromium. The first argument is the command's path."""

import csv
import random

from browser import ENTER, HOME, RIGHT
from page_case import IMAGE, LABELS, PageCase, main


class ArtmapPageTest(PageCase):
    def open(self, table, rows, *flags):
        with open(table, "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
        self.open_report("artmap", "fit", table, *flags)

    def test_classes_with_hostile_labels(self):
        noise = random.Random(1).random
        rows = [[10 * (row % 3) + noise(), noise(), 7, LABELS[row % 3]] for row in range(90)]
        self.open("<i>&amp;.csv", [[IMAGE, "noise", "constant", "kind"], *rows], "--folds", "3")
        page = self.page

        self.assertEqual(page.texts("h1"), ["<i>&amp;.csv"])
        self.assertCountEqual(page.texts("#groups button"), LABELS)
        self.assertEqual(page.texts("tbody th"), page.texts("#groups button"))
        self.assertIn(IMAGE, page.run("return [...document.querySelector('#up').options].map(e => e.text)"))
        self.assert_labels_stayed_text()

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
        self.assert_fits_a_phone("#map")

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
        self.assert_fits_a_phone("#map")
        with self.in_a_notebook():
            self.assertEqual(self.count("#residuals circle"), 60)


if __name__ == "__main__":
    main("ARTMAP")
