"""Uses the explorer page in headless Chromium. The first argument is the command's path."""

import itertools
import sys
import unittest
from contextlib import ExitStack, closing
from urllib.parse import parse_qs

from browser import CHROMIUM, DRIVER, ENTER, HOME, RIGHT, SHIFT, TAB, Browser
from served_posts import HOSTILE, Server, forum_index

BOXES = """return [...document.querySelectorAll('.word')].map((word) => {
  const { left, top, right, bottom } = word.getBoundingClientRect();
  return [word.textContent, left, top, right, bottom, parseFloat(word.style.fontSize), word.scrollWidth];
})"""
# Holds back the answers about Acme, even if they are cancelled, until release() is called.
DELAY = """const send = window.fetch, held = [];
const gate = new Promise((open) => (window.release = () => (open(), Promise.all(held))));
window.fetch = (url, options) => {
  if (!url.includes('acme')) return send(url, options);
  held.push(send(url).then((response) => response.json()));
  const body = held.at(-1);
  return gate.then(() => ({ ok: true, json: () => body }));
};"""


class ExplorerTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        stack = ExitStack()
        cls.addClassCleanup(stack.close)
        cls.server = stack.enter_context(Server(stack.enter_context(forum_index())))
        cls.page = stack.enter_context(closing(Browser()))

    def tearDown(self):
        self.assertEqual([line for line in self.page.complaints() if "status of 400" not in line], [])

    def open(self, parameters="", server=None):
        self.page.call("/url", url=f"{(server or self.server).url}?{parameters}")
        self.settle()

    def settle(self):
        self.page.wait_for("document.querySelector('main').ariaBusy === 'false'")

    def shown(self, selector):
        self.settle()
        return self.page.texts(selector)

    def state(self):
        self.settle()
        return parse_qs(self.page.run("return location.search.slice(1)"))

    def matches(self):
        return self.shown(".cloud h2 small")

    def test_search_read_the_posts_and_go_back(self):
        self.open()
        self.assertEqual(self.shown(".cloud h2 > *"), ["All posts", "102 posts"])
        self.page.press(*"acme", ENTER)
        self.assertEqual(self.shown(".word")[:2], ["acme", "battery"])
        self.page.click(".word[data-term=battery]")
        self.assertEqual(self.state(), {"query": ["acme"], "term": ["battery"]})
        self.assertEqual(self.shown("#posts li:nth-child(5) mark"), ["Acme", "Battery"])
        self.page.click("#next")
        self.assertEqual(self.shown("#posts nav span"), ["21–40 of 44"])
        self.page.press(ENTER)
        self.assertEqual(len(self.shown("#posts li")), 4)
        self.page.call("/refresh")
        self.assertEqual(self.shown("#posts nav span, [aria-pressed=true]"), ["battery", "41–44 of 44"])
        for _ in range(4):
            self.page.call("/back")
        self.assertEqual(self.matches(), ["102 posts"])

    def test_a_link_searches_for_both_queries_and_its_term(self):
        self.open("query=acme")
        self.page.click("#compare")
        self.page.press(*"globex", ENTER)
        self.assertEqual(self.matches(), ["70 posts", "40 posts"])
        self.assertIn("電訊盈科", self.shown(".word"))
        self.assertEqual(len(self.shown(".wires:not(.threads) path")), 2 * len(self.shown(".link")))
        self.page.click(".link[data-term=battery]")
        self.assertEqual(self.state(), {"query": ["acme AND globex AND battery"]})
        self.assertEqual(self.matches(), ["4 posts"])

    def test_clouds_are_sized_by_frequency_and_never_overlap(self):
        self.addCleanup(self.page.resize, 1440, 900)
        for width in (1440, 380):
            self.page.resize(width, 900)
            self.open("query=acme&query=globex&query=NOT+mallory&top=200")
            self.assertEqual(len(self.shown(".bridge")), 3)
            boxes = self.page.run(BOXES)
            self.assertGreater(len(boxes), 120)
            for a, b in itertools.combinations(boxes, 2):
                self.assertTrue(a[3] <= b[1] or b[3] <= a[1] or a[4] <= b[2] or b[4] <= a[2], (a, b))
            for term, left, _, right, _, _, needed in boxes:
                self.assertTrue(0 <= left <= right - needed + 0.5 and right <= width, term)
            size = {box[0]: box[5] for box in reversed(boxes)}
            self.assertTrue(size["battery"] > size["recall"] > size["item10"] and size["battery"] > size["acme"])
            self.page.call("/refresh")
            self.settle()
            self.assertEqual(self.page.run(BOXES), boxes)

    def test_the_timeline_sets_the_range(self):
        self.open("query=acme")
        self.assertEqual(self.shown("#unit"), ["Posts per hour"])
        self.page.drag("#chart", 200, -200)
        chosen = {name: values[0] for name, values in self.state().items()}
        self.assertTrue("2024-03-02" < chosen["from"] < "2024-03-05" and "2024-03-07" < chosen["to"] < "2024-03-10")
        self.assertEqual(self.matches(), [f"{self.server.api('hot', **chosen)['matches']} posts"])

        self.page.click("#all-time")
        self.assertEqual(self.matches(), ["70 posts"])
        self.page.click("#chart")
        self.assertEqual(self.state().keys(), {"query", "from", "to"})
        self.page.call("/back")
        self.settle()
        self.page.press(HOME, RIGHT, SHIFT + RIGHT, ENTER)
        self.assertEqual(self.state()["from"], ["2024-03-01T09:00:00+08:00"])
        self.assertEqual(self.matches(), ["2 posts"])

    def test_ranking_and_filters(self):
        self.open("query=acme")
        self.page.click("label:has([value=rising])")
        self.assertEqual(self.shown(".word")[0], "recall")
        self.page.click("label:has([value=documents])")
        self.page.fill("#top", "2" + ENTER)
        self.assertEqual(self.shown(".word"), ["acme", "battery"])

        self.open("query=globex")
        self.page.click("#phrases")
        self.assertIn("訊盈", self.shown(".word"))
        self.page.click("summary")
        self.page.click(".values label:nth-child(2)")
        self.assertEqual((self.state()["where"], self.matches()), (["board=chat, other"], ["30 posts"]))
        self.page.click(".values label:nth-child(3)")
        self.page.click(".values label:nth-child(1)")
        self.assertEqual((self.state()["where"], self.matches()), (["board=deals,phones"], ["10 posts"]))

    def test_the_keyboard_reaches_a_term(self):
        self.open("query=acme")
        self.page.run("document.querySelector('.cloud h2 button').focus()")
        self.page.press(TAB, RIGHT, ENTER)
        self.assertEqual(self.state()["term"], ["battery"])

    def test_a_malformed_query_and_no_match(self):
        self.open("query=acme&query=globex")
        self.page.fill(".q1 input", "電訊 (globex" + ENTER)
        self.assertEqual(self.shown("#problem mark, #problem p"), ["(", "at character 4: this bracket is never closed"])
        focus = self.page.run("const box = document.activeElement; return [box.ariaLabel, box.selectionStart]")
        self.assertEqual(focus, ["Query 2", 3])
        self.page.fill(".q1 input", "initech" + ENTER)
        self.assertEqual(self.shown("#problem, .empty b"), ["No posts match"])

    def test_users_text_stays_text(self):
        self.open("query=mallory&query=<img+src=x>+OR+<i>acme")
        self.assertEqual(self.shown("#posts li p, #posts mark"), [HOSTILE, "Mallory"])
        self.assertIn("<b>bold</b>", self.shown("#posts bdi"))
        self.assertEqual(self.page.run("return document.querySelectorAll('main :is(img, script, i)').length"), 0)
        self.assertNotEqual(self.page.run("return document.title"), "owned")

    def test_a_late_answer_does_not_replace_a_newer_one(self):
        self.open()
        self.page.run(DELAY)
        self.page.fill(".query input", "acme" + ENTER)
        self.page.fill(".query input", "globex" + ENTER)
        self.settle()
        self.page.run("return release().then(() => new Promise((done) => setTimeout(done)))")
        self.assertEqual(self.shown("h2 .name"), ["globex", "globex"])

    def test_an_index_without_times_or_columns(self):
        with forum_index("--header=yes") as index, Server(index, "--device=reference") as server:
            self.open("query=acme", server)
            self.assertEqual(self.matches(), ["70 posts"])
            self.assertEqual(self.shown(".timed, summary, #problem"), [])


if __name__ == "__main__":
    if not (CHROMIUM and DRIVER):
        print("SKIPPED: the explorer page, as Chromium or its driver is not installed")
        sys.exit(77)
    unittest.main()
