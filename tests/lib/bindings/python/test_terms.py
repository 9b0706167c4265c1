"""Hot terms in Python, held against the command."""

import contextlib
import io
import os
import pickle
import threading
import unittest
from dataclasses import asdict
from datetime import date, datetime, timezone
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import samples
from python_case import STORED, PythonCase, assert_equal, every_device, repickled
from sklearn.base import clone

import equirun
from equirun import HotTerms

COLUMNS = {"text_column": "text", "time_column": "created", "keep_columns": ["airline"], "timezone": "Asia/Hong_Kong"}
INDEX = (
    "terms index posts.csv --text-column=text --time-column=created --keep-columns=airline --timezone=Asia/Hong_Kong"
)


class HotTermsTest(PythonCase):
    def setUp(self):
        super().setUp()
        samples.write_csv("posts.csv", samples.posts())
        self.frame = pd.read_csv("posts.csv", parse_dates=["created"])
        self.run_command(*INDEX.split(), "-o", "theirs")

    def test_frames_files_and_updates_give_the_commands_index(self):
        aware = self.frame.assign(created=self.frame["created"].dt.tz_localize("Asia/Hong_Kong").dt.tz_convert("UTC"))
        expected = self.report("show", "theirs")["digest"]
        for X in (self.frame, aware, "posts.csv"):
            self.assertEqual(HotTerms(**COLUMNS).fit(X).digest_, expected)
        HotTerms(**COLUMNS).partial_fit(self.frame[:100]).save("first")
        posts = HotTerms.load("first")
        self.assertEqual(posts.hot().matches, 100)
        Path("first").unlink()
        repickled(posts.partial_fit(self.frame[100:])).save("ours")
        self.assertEqual(Path("ours").read_bytes(), Path("theirs").read_bytes())
        self.assertEqual(
            (posts.hot().matches, posts.n_posts_, clone(posts).fit(self.frame).digest_), (240, 240, expected)
        )
        first = equirun.Post(
            "1", self.frame["text"][0], datetime(2015, 2, 19, 16, tzinfo=timezone.utc), {"airline": "United"}
        )
        self.assertEqual(posts.post(0), first)

    def test_each_query_has_the_commands_digest_on_every_device(self):
        cases = [
            ({}, []),
            (
                {"query": "bag OR luggage", "top": 4, "examples": 1},
                ["--query=bag OR luggage", "--top=4", "--examples=1"],
            ),
            (
                {"where": {"airline": ["Delta", "JetBlue"]}, "rank": "count"},
                ["--where=airline=Delta,JetBlue", "--rank=count"],
            ),
            ({"where": {"airline": "United"}, "min_share": 0.4}, ["--where=airline=United", "--min-share=0.4"]),
            ({"query": "crew", "phrases": True}, ["--query=crew", "--phrases"]),
            (
                {"rank": "rising", "start": date(2015, 2, 23), "end": "2015-02-25"},
                ["--rank=rising", "--from=2015-02-23", "--to=2015-02-25"],
            ),
        ]
        expected = [self.report("terms", "hot", "theirs", *flags) for _, flags in cases]
        self.assertEqual(len({report["digest"] for report in expected}), len(cases))
        posts = HotTerms.load("theirs")
        for device in [*every_device(), "reference"]:
            found = [posts.set_params(device=device).hot(**options) for options, _ in cases]
            self.assertEqual([cluster.digest for cluster in found], [report["digest"] for report in expected])
        table, theirs = pd.DataFrame(found[-1].terms), pd.DataFrame(expected[-1]["terms"])
        assert_equal(table[["term", "documents", "count", "share", "score"]], theirs[table.columns[:5]])
        self.assertEqual(table["term"][0], "delay")

    def test_strings_names_and_word_filters(self):
        posts = HotTerms(dictionary=["New York"], deduplicate=True).fit(
            ["I like New York", "i like new york!", "York\nham"]
        )
        self.assertEqual([term.term for term in posts.hot().terms], ["ham", "new york", "york"])
        self.assertEqual(
            [term.term for term in posts.set_params(stop_words=["ham", "york"]).hot().terms], ["like", "new york"]
        )
        posts.set_params(stop_words=Path("stop.txt"))
        for words, left in (("ham like", "new york"), ("like", "ham")):
            Path("stop.txt").write_text(words)
            self.assertEqual(posts.hot().terms[0].term, left)
        self.assertEqual(posts.post(1).text, "York\nham")

    def test_bad_input_is_refused_and_the_index_stays(self):
        posts = HotTerms(**COLUMNS).fit(self.frame)
        self.refuses("X[3]", posts.partial_fit, self.frame.assign(created=[*["2015-02-20"] * 3, *["soon"] * 237]))
        self.refuses("text_column", posts.fit, self.frame.rename(columns={"text": "body"}))
        self.refuses("no posts", posts.fit, self.frame[:0])
        self.refuses("text_column", HotTerms().fit, self.frame)
        self.refuses("X[1] must be a string", HotTerms().fit, ["one", 2])
        self.refuses("time_column", HotTerms(time_column="created").fit, ["one"])
        self.refuses("time_column", HotTerms().fit(["one text"]).hot, start="2015")
        self.refuses("list of strings", HotTerms().fit, {"text": ["one"]})
        self.refuses("text holds list", posts.fit, self.frame.assign(text=self.frame["text"].str.split()))
        self.refuses("iterator", HotTerms(stop_words=iter(["one"])).fit(["one"]).hot)
        self.refuses("dict", posts.hot, where="airline=Delta")
        self.refuses("(", posts.hot, "bag (")
        self.refuses("start takes an ISO 8601", posts.hot, start="yesterday")
        self.refuses("board", posts.hot, where={"board": "chat"})
        self.refuses("top", posts.hot, top=0)
        self.refuses("0 to 239", posts.post, 240)
        self.assertEqual(posts.hot("bag").matches, 40)

    def test_every_option_for_files_gives_the_commands_index(self):
        Path("old.txt").write_bytes("01/02/2020|café au lait|a\n03/02/2020|thé vert|b\n".encode("cp1252"))
        Path("names").write_text("au lait\nthé vert\n", "utf-8-sig")
        options = {"format": "csv", "encoding": "windows-1252", "delimiter": "|", "time_format": "dmy"}
        options |= {"text_column": 2, "time_column": 1, "id_column": 3}
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        expected = self.report("terms", "index", "old.txt", *flags, "--header=no", "--dictionary=names", "-o", "old")
        posts = HotTerms(**options, header=False, dictionary=["au lait", "thé vert"]).fit("old.txt")
        self.assertEqual(posts.digest_, expected["digest"])
        self.assertEqual((posts.post(1).id, posts.post(1).text, posts.post(1).time.month), ("b", "thé vert", 2))
        later = pd.DataFrame({"day": ["04/02/2020"], "text": ["mélisse"], "id": ["c"]})
        self.assertEqual(posts.partial_fit(later).post(2).text, "mélisse")

        Path("folder").mkdir()
        for name in ("kept.txt", "left.log"):
            Path("folder", name).write_text("green tea")
        self.assertEqual(HotTerms(exclude=["*.log"]).fit("folder").n_posts_, 1)
        self.refuses("time_format", HotTerms(**COLUMNS, time_format="soon").fit, self.frame)
        self.refuses("host_memory", HotTerms(device=equirun.Context(host_memory="1M")).fit, ["one"])

    def test_several_queries_give_the_commands_clusters_and_links(self):
        queries = ["bag OR luggage", "crew", ""]
        flags = [word for query in queries for word in ("--query", query)]
        expected = self.report("terms", "hot", "theirs", *flags, "--rank=rising", "--method=sort")
        posts = HotTerms.load("theirs")
        found = posts.hot(queries, rank="rising", method="sort")
        self.assertEqual((found.digest, found.terms), (expected["digest"], found.clusters[0].terms))
        for ours, theirs in zip(found.clusters, expected["clusters"], strict=True):
            self.assertEqual(ours, posts.hot(theirs["query"], rank="rising"))
            self.assertEqual((ours.matches, ours.periods), (theirs["matches"], theirs["periods"]))
            self.assertEqual(
                [asdict(term) | {"examples": None} for term in ours.terms],
                [term | {"examples": None} for term in theirs["terms"]],
            )
        links = self.report("terms", "hot", "theirs", *flags)["links"]
        self.assertTrue(links)
        self.assertEqual(posts.hot(queries).links, links)
        self.refuses("auto|sort|count", posts.hot, method="guess")
        self.refuses("query must be a string", posts.hot, ["bag", 2])

    def test_each_call_gets_its_own_warnings_and_profile(self):
        posts = HotTerms.load("theirs")
        posts.hot()
        with self.assertWarnsRegex(equirun.InputWarning, 'no post has "Zeppelin"'):
            posts.hot(where={"airline": "Zeppelin"})
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            posts.set_params(device=equirun.Context(profile=True)).hot()
        self.assertIn("terms_score", printed.getvalue())

    def test_indexing_draws_a_bar(self):
        def write_until_drawn():
            with open("pipe", "w") as pipe:
                while not drawn.getvalue():
                    pipe.write("green tea and a slice of cake\n" * 10_000)

        os.mkfifo("pipe")
        with contextlib.redirect_stderr(io.StringIO()) as drawn:
            threading.Thread(target=write_until_drawn, daemon=True).start()
            HotTerms(format="lines", device=equirun.Context(progress=True)).fit("pipe")
        self.assertRegex(drawn.getvalue(), r"[\d,]+ posts")

    def test_the_summary_is_what_show_prints(self):
        self.assertEqual(HotTerms.load("theirs").summary(), self.run_command("show", "theirs")[0])
        self.assertIn("encoding : ", HotTerms.__doc__)

    def test_a_notebook_shows_tables_in_which_text_stays_text(self):
        posts = HotTerms(dictionary=["at&t"]).fit(["AT&T tea tea", "AT&T cake", "milk"])
        query = 'tea OR "<script>alert(1)</script> & more"'
        first, second, shared = ElementTree.fromstring(f"<p>{posts.hot([query, 'cake'])._repr_html_()}</p>")
        self.assertEqual(
            (first.findtext("caption"), second.findtext("caption")), (f"{query}: 1 matching", "cake: 1 matching")
        )
        self.assertEqual([cell.text for cell in first.find("tbody")[1]], ["tea", "1", "100.0%", "2", "1"])
        self.assertEqual([cell.text for cell in shared.iter("td")], ["at&t", f"{query} + cake"])
        self.assertEqual(ElementTree.fromstring(posts.hot()._repr_html_()).findtext("caption"), "All posts: 3 matching")

    def test_an_old_pickle_opens(self):
        posts, digest = pickle.loads((STORED / "python_estimators_v1.pickle").read_bytes())["HotTerms"]
        self.assertEqual((posts.digest_, posts.hot("apple").matches, posts.get_params()["encoding"]), (digest, 1, None))
        self.assertEqual(posts.partial_fit(["one more apple"]).hot("apple").matches, 2)


if __name__ == "__main__":
    unittest.main()
