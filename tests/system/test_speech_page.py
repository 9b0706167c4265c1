"""Uses the report of `speech fit` and `predict` in headless Chromium. The first argument is the command's path."""

import csv

from browser import ENTER, HOME
from page_case import IMAGE, LABELS, PageCase, main
from sounds import PITCHES, save, spoken, wav

SMALL = ["--layers=h16w3", "--no-augment", "--background=0"]


def write_list(path, pitches, takes):
    """`pitches` has those of each label."""
    rows = [["path", "label"]]
    for place, (label, glide) in enumerate(pitches.items()):
        for take in takes:
            rows.append([f"{IMAGE}/{place}_{take}.wav", label])
            save(rows[-1][0], wav(spoken(glide, 100 * place + take)))
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


class SpeechPageTest(PageCase):
    def test_a_fit_with_markup_in_its_labels(self):
        pitches = dict(zip(LABELS, PITCHES.values(), strict=True))
        write_list("<i>&amp;.csv", pitches, range(8))
        write_list("test.csv", pitches | {LABELS[0]: pitches[LABELS[1]]}, range(8, 10))
        flags = [*SMALL, "--batches=2", "--iterations=10", "--validation=0.25", "--test=test.csv"]
        report = self.open_report("speech", "fit", "<i>&amp;.csv", *flags)
        page = self.page

        self.assertEqual(page.texts("h1"), ["<i>&amp;.csv"])
        self.assertEqual(page.texts("#figures dt + dd")[:2], ["66.7%", f"{report['mean_average_precision']:.4f}"])
        self.assertCountEqual(page.texts("#words bdi"), LABELS)
        self.assertEqual(page.texts("#words .value"), [f"{value:.4f}" for value in sorted(report["average_precision"])])
        self.assertEqual((page.texts("td.right"), page.texts("td.wrong")), (["2", "2"], ["2"]))
        self.assertCountEqual(page.texts("#mistakes td:first-child bdi"), [f"{IMAGE}/0_{take}.wav" for take in (8, 9)])
        self.assert_labels_stayed_text()

        self.assertEqual(self.count("#curves polyline"), 3)
        self.focus("#words button")
        page.press(ENTER)
        self.assertEqual(self.count("#curves polyline"), 1)
        self.focus("#curves")
        page.press(HOME)
        self.assertEqual(page.texts("#tip b")[0][:100], page.texts("[aria-pressed=true] bdi")[0][:100])

        self.assertEqual(page.texts("#lines span"), ["Before the batch", "After the batch", "Validation"])
        self.focus("#losses")
        page.press(HOME)
        self.assertAlmostEqual(float(page.texts("#tip bdi")[0]), report["steps"][0]["first_loss"], delta=0.01)
        self.assert_fits_a_phone("#curves")

    def test_predictions_of_many_words(self):
        pitches = {f"word {place:02}": (400 + 100 * place, 3400 - 100 * place) for place in range(30)}
        write_list("all.csv", pitches, [0])
        self.run_command("speech", "fit", "all.csv", *SMALL, "--batches=1", "--iterations=2", "-o", "model")
        del pitches["word 29"]
        write_list("most.csv", pitches, [1])
        report = self.open_report("speech", "predict", "model", "most.csv")
        page = self.page

        self.assertEqual((self.count("#curves polyline"), self.count("#curves .plain")), (29, 21))
        self.assertIn("word 29", page.texts("#untested")[0])
        self.assertEqual(page.texts("#training, .matrix"), [])
        self.assertEqual(self.count("#heat .right"), round(29 * report["accuracy"]))
        self.assertEqual(self.count("#heat :is(.right, .wrong)"), 29)
        self.focus("#heat")
        page.press(HOME)
        self.assertEqual(page.texts("#tip b, #tip bdi"), ["word 00", report["predictions"][0]["prediction"], "1 of 1"])
        self.assert_fits_a_phone("#heat")
        with self.in_a_notebook():
            self.assertEqual(self.count("#heat :is(.right, .wrong)"), 29)


if __name__ == "__main__":
    main("speech")
