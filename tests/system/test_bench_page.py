"""Uses the page of `equirun report` in headless Chromium. The first argument is the command's path."""

from bench_results import STORED, case_of, save, spoil, stored, with_card
from browser import HOME
from page_case import IMAGE, SCRIPT, PageCase, main


class BenchPageTest(PageCase):
    def open_page(self, *arguments, status=0):
        self.run_command("report", *arguments, "-o", "report.html", status=status)
        self.open_file("report.html")
        self.page.wait_for("document.querySelector('.sheet')")

    def test_several_devices_with_markup_in_their_names(self):
        cards = with_card(SCRIPT + IMAGE)
        save("before.json", cards)
        spoil(case_of(cards["devices"][0], "sort"), "bad")
        self.open_page(str(STORED), save("cards.json", cards), "--baseline=before.json", status=1)
        page = self.page
        names = len({case["name"] for case in cards["devices"][0]["cases"]})

        self.assertEqual(page.texts("#figures dt + dd"), ["2 of 3", "1", "1"])
        self.assertIn("bad", page.texts("#digests-sheet td"))
        self.assertEqual(page.texts("#changes-sheet .alarm, #times-sheet .alarm"), ["broken", "FAILED"])
        self.assertEqual(self.count("#backends-sheet tbody tr"), names - 1)
        self.assertEqual((self.count("#speed-ups circle"), self.count("#scaling polyline")), (3 * names - 1, 3 * names))
        self.focus("#speed-ups")
        page.press(HOME)
        self.assertEqual(page.texts("#tip bdi")[-1], "1×")

        self.assertIn("matrix_product", page.texts("#own-sheets td"))
        self.focus("#roofline")
        page.press(HOME)
        self.assertEqual(page.texts("#tip b"), ["topic_update"])
        self.assert_labels_stayed_text()
        self.assert_fits_a_phone("#roofline")

    def test_a_device_that_never_ran(self):
        results = stored()
        results["devices"][0] |= {"error": "the process crashed", "limits": None, "cases": []}
        self.open_page(save("failed.json", results))
        self.assertEqual(self.page.texts("#figures dt + dd")[0], "0 of 1")
        self.assertEqual(self.page.texts("#devices-sheet .alarm"), ["FAILED"])
        self.assertIn("the process crashed", self.page.texts("#failures-sheet td"))
        self.assertEqual(self.count("svg"), 0)


if __name__ == "__main__":
    main("bench")
