"""Uses the report of `lda fit` and `plsa fit` in headless Chromium, and reads their other views of a model.
The first argument is the command's path."""

import csv
import json
import math
import random
import statistics
import struct
import zlib
from itertools import combinations
from pathlib import Path

from browser import ENTER, HOME, RIGHT
from page_case import IMAGE, LABELS, SCRIPT, PageCase, main

TABLES = ["--topic-words=words.csv", "--doc-topics=documents.csv"]
QUICK = ["--device=reference", "--iterations=30"]


def write_counts(documents, words):
    """Each document has a count for some of the words' places. Gives the arguments that read them."""
    lines = [f"{row + 1} {word + 1} {count}" for row, counts in enumerate(documents) for word, count in counts.items()]
    Path("counts.txt").write_text("\n".join(map(str, [len(documents), len(words), len(lines), *lines])) + "\n")
    Path("vocab.txt").write_text("\n".join(words) + "\n", encoding="utf-8")
    return ["counts.txt", "--vocab=vocab.txt"]


def themed(themes, count, length):
    """Documents that take two thirds of their tokens from their theme's 60 words, and the rest from any."""
    draw = random.Random(1)
    documents = []
    for row in range(count):
        own = draw.choices(range(60 * (row % themes), 60 * (row % themes + 1)), range(60, 0, -1), k=2 * length // 3)
        tokens = own + draw.choices(range(60 * themes), k=length // 3)
        documents.append({word: tokens.count(word) for word in sorted(set(tokens))})
    return documents


def read_table(path):
    """The first column, and the topics' columns."""
    with open(path, newline="", encoding="utf-8") as file:
        columns = list(zip(*csv.reader(file), strict=True))
    return columns[0][1:], [list(map(float, column[1:])) for column in columns if column[0].startswith("topic_")]


def distance(first, second):
    pairs = zip(first, second, strict=True)
    return math.sqrt(sum(p * math.log2(2 * p / (p + q)) + q * math.log2(2 * q / (p + q)) for p, q in pairs) / 2)


def read_png(path):
    """Rows of red, green and blue bytes."""
    data = Path(path).read_bytes()
    stride = 3 * struct.unpack(">I", data[16:20])[0]
    raw = zlib.decompressobj().decompress(data[data.index(b"IDAT") + 4 :])
    rows = [bytes(stride)]
    for start in range(0, len(raw), stride + 1):
        row, above = bytearray(3), bytes(3) + rows[-1]
        for byte, up, corner in zip(raw[start + 1 : start + 1 + stride], above[3:], above, strict=False):
            left = row[-3]
            paeth = min(left, up, corner, key=lambda near: abs(left + up - corner - near))
            row.append((byte + (0, left, up, (left + up) // 2, paeth)[raw[start]]) % 256)
        rows.append(bytes(row[3:]))
    return rows[1:]


class TopicsPageTest(PageCase):
    def chosen_topic(self):
        return int(self.page.texts("#all tbody [aria-pressed=true]")[0])

    def test_numbers_agree_with_the_tables(self):
        documents = [*themed(3, 90, 60), {}, {0: 500}]
        names = [f"w{place}" for place in range(180)] + ["unused"]
        corpus = write_counts(documents, names)
        report = self.open_report("lda", "fit", *corpus, "--topics=3", *QUICK, *TABLES, "--ldavis=vis.json")
        page = self.page
        phi, theta = read_table("words.csv")[1], read_table("documents.csv")[1]
        shares = [topic["share"] for topic in report["topics"]]
        counts = [sum(document.get(word, 0) for document in documents) for word in range(len(names))]
        self.assertEqual(page.texts("#figures dt + dd")[:3], ["3", "92", "181"])

        # Three points fit in a plane, so the map's distances are the true ones, and its circles do not touch.
        circles = page.run("""return [...document.querySelectorAll("circle.topic")]
            .map(e => [+e.dataset.topic, e.cx.baseVal.value, e.cy.baseVal.value, e.r.baseVal.value]).sort()""")
        scales = [math.dist(a[1:3], b[1:3]) / distance(phi[a[0]], phi[b[0]]) for a, b in combinations(circles, 2)]
        areas = [circle[3] ** 2 / share for circle, share in zip(circles, shares, strict=True)]
        for ratios in scales, areas:
            self.assertAlmostEqual(min(ratios) / max(ratios), 1, places=3)

        topic = shares.index(min(shares))
        page.click(f"circle[data-topic='{topic}']")
        self.assertEqual(self.chosen_topic(), topic)
        nearest = sorted(distance(phi[topic], phi[other]) for other in range(3) if other != topic)
        for shown, true in zip(page.texts("#nearest .value"), nearest, strict=True):
            self.assertAlmostEqual(float(shown), true, delta=6e-4)

        rankings = page.run("""const slider = document.getElementById("lambda");
            return Array.from({length: 101}, (_, step) => {
              slider.value = step / 100;
              slider.dispatchEvent(new Event("input"));
              return [...document.querySelectorAll("#ranking bdi")].map(e => e.textContent);
            })""")
        overall = [sum(share * p for share, p in zip(shares, row, strict=True)) for row in zip(*phi, strict=True)]
        for step, ranking in enumerate(rankings):
            relevance = {
                name: math.log(p) - (1 - step / 100) * math.log(marginal)
                for name, p, marginal, count in zip(names, phi[topic], overall, counts, strict=True)
                if count > 0
            }
            # By value, since words whose relevance agrees to a float's precision may swap.
            for name, best in zip(ranking, sorted(relevance.values(), reverse=True)[:30], strict=True):
                self.assertAlmostEqual(relevance[name], best, delta=1e-6)
        self.assertEqual(rankings[100][:5], report["topics"][topic]["words"][:5])

        page.fill("#search", "W0")
        self.assertEqual(page.texts("#word h3 > *")[:2], ["w0", f"{counts[0]} tokens"])
        page.press(ENTER)
        topic = self.chosen_topic()
        self.assertEqual(page.texts("#ranking [aria-pressed=true] bdi"), ["w0"])
        self.assertAlmostEqual(
            float(page.texts("#word .value")[0][:-1]), 100 * shares[topic] * phi[topic][0] / overall[0], delta=0.2
        )

        # The document of one word has the greatest share, but is not typical.
        median = statistics.median_low(len(document) for document in documents if document)
        best = sorted(range(92), key=lambda row: -theta[topic][row] * min(1, len(documents[row]) / median))[:10]
        self.assertEqual(max(theta[topic]), theta[topic][91])
        self.assertEqual(page.texts("#examples .name"), [f"Document {row + 1}" for row in best])
        self.assertEqual(page.texts("#examples .value"), [f"{theta[topic][row]:.1%}" for row in best])

        self.assertEqual(page.texts("td.share"), [f"{share:.1%}" for share in sorted(shares, reverse=True)])
        page.click("th.index button")
        leads = [column.index(max(column)) for row, column in enumerate(zip(*theta, strict=True)) if documents[row]]
        self.assertEqual(page.texts("td.leads"), [str(leads.count(topic)) for topic in range(3)])
        self.focus("#curve")
        page.press("\ue010")  # End
        self.assertAlmostEqual(float(page.texts("#tip bdi")[0]), report["training_perplexity"], delta=0.01)

        arguments = json.loads(Path("vis.json").read_text())
        self.assertEqual(
            arguments,
            {
                "topic_term_dists": phi,
                "doc_topic_dists": [list(row) for row in zip(*theta, strict=True)],
                "doc_lengths": [sum(document.values()) for document in documents],
                "vocab": names,
                "term_frequency": counts,
            },
        )

    def test_markup_in_documents_and_the_keyboard(self):
        texts = [" ".join(f"term{word} " * count for word, count in counts.items()) for counts in themed(2, 8, 30)]
        with open("<i>&amp;.csv", "w", newline="", encoding="utf-8") as file:
            rows = [[f"{SCRIPT}{row}", LABELS[row % 3], f"{IMAGE} {text}"] for row, text in enumerate(texts * 3)]
            csv.writer(file).writerows([["id", "<i>", "text"], *rows])
        columns = ["--text-column=text", "--id-column=id", "--keep-columns=<i>"]
        self.open_report("plsa", "fit", "<i>&amp;.csv", *columns, "--topics=2", *QUICK)
        page = self.page

        shown = page.texts("#examples .name")
        self.assertGreaterEqual(len(shown), 4)
        self.assertLessEqual(set(shown), {row[0] for row in rows[:8]}, "a repeated document appears once")
        self.assertEqual(page.texts("#examples .cell bdi")[0], "<i>")
        self.assertEqual(page.texts("th.alpha, #comparison, #gallery"), [])
        self.assert_labels_stayed_text()

        first = self.chosen_topic()
        self.focus("#map")
        page.press(HOME, RIGHT, ENTER)
        self.assertEqual(self.chosen_topic(), 1 - first)
        self.focus("#ranking button")
        page.press(RIGHT, ENTER)
        word = page.texts("#ranking bdi")[1]
        self.assertEqual(page.texts("#word h3 bdi, :focus bdi"), [word, word])

        page.wait_for("location.hash.includes('word')")
        page.call("/refresh")
        self.assertEqual((self.chosen_topic(), page.texts("#word h3 bdi")), (1 - first, [word]))
        self.assert_fits_a_phone("#map")

    def test_selecting_in_a_notebook(self):
        corpus = write_counts(themed(2, 20, 30), [f"w{place}" for place in range(120)])
        self.open_report("lda", "fit", *corpus, "--topics=2", *QUICK)
        first = self.chosen_topic()
        with self.in_a_notebook():
            self.page.click(f"circle[data-topic='{1 - first}']")
            self.assertEqual(self.chosen_topic(), 1 - first)
            self.page.fill("#search", "w0")
            self.assertEqual(self.page.texts("#word h3 bdi"), ["w0"])

    def test_one_topic_with_markup_in_its_words(self):
        corpus = write_counts([{0: 4, 1: 3}, {2: 2, 3: 1}], [*LABELS, IMAGE])
        self.open_report("lda", "fit", *corpus, "--topics=1", *QUICK, "--ldavis=vis.json")
        self.assertEqual(self.page.texts("#ranking bdi"), [*LABELS, IMAGE])
        self.assertEqual(self.page.texts("#ranking .value"), ["4.0", "3.0", "2.0", "1.0"])
        self.assertEqual(json.loads(Path("vis.json").read_text())["vocab"], [*LABELS, IMAGE])
        self.page.fill("#search", "<")
        self.assertEqual(self.count("#matches button"), 3)
        self.assert_labels_stayed_text()
        self.assert_fits_a_phone("#map")
        self.assert_refused("images", "lda", "fit", *corpus, "--topics=1", *QUICK, "--topic-images=sheet.png")

    def test_labels_of_many_topics_stay_apart(self):
        corpus = write_counts(themed(6, 150, 12), [f"word{place}" for place in range(360)])
        self.open_report("lda", "fit", *corpus, "--topics=120", *QUICK)
        boxes = self.page.run("""return [...document.querySelectorAll("#map tspan")]
            .map(e => e.getBBox()).map(box => [box.x, box.y + 2, box.x + box.width, box.y + box.height - 2])""")
        self.assertGreater(len(boxes), 60)
        for a, b in combinations(boxes, 2):
            self.assertTrue(a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1], (a, b))
        self.assertEqual(self.count("#all tbody tr"), 100)
        self.page.click("#all .more")
        self.assertEqual((self.count("#all tbody tr"), self.page.texts(".more")), (120, []))

    def test_a_comparison_charts_each_score_with_the_kept_fit_ringed(self):
        corpus = write_counts(themed(3, 90, 60), [f"w{place}" for place in range(180)])
        self.open_report("lda", "fit", *corpus, "--topics=1,3,2", *QUICK)
        self.page.wait_for("document.querySelectorAll('#scores svg').length === 3")
        self.assertEqual(self.page.texts("#figures dt + dd")[0], "3")
        self.assertEqual(self.count("#scores .ring"), 3)

    def test_pictures(self):
        words = ["x00y00#f01010", "x00y00#1010f0", "x01y00#10f010", "x00y01#101010"]
        corpus = write_counts([{0: 6, 1: 2}, {2: 2}], words)
        self.open_report("lda", "fit", *corpus, "--topics=1", *QUICK, "--topic-images=sheet.png")
        pixels = self.page.run("""return [...document.querySelector("#pictures canvas").getContext("2d")
            .getImageData(0, 0, 16, 2).data]""")
        mixed = [(3 * 0xF0 + 0x10) // 4, 0x10, (3 * 0x10 + 0xF0) // 4]
        self.assertEqual((pixels[:4], pixels[7], pixels[4 * 16 + 3]), ([*mixed, 255], 64, 0))
        self.assertEqual(self.count("#examples canvas"), 2)

        rows = read_png("sheet.png")
        region = bytes(mixed) * 8
        self.assertEqual([row.count(region) for row in rows if region in row], [1] * 8)
        row = next(row for row in rows if region in row)
        red, green, blue = row[row.index(region) + len(region) :][:3]
        self.assertTrue(160 < red == blue < green, "the green region beside it is faded")


if __name__ == "__main__":
    main("topic")
