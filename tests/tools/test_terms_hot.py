"""Runs `equirun terms hot` as a user would. The first argument is the command's path."""

import csv
import random
import unittest
from collections import Counter
from pathlib import Path

from command_case import CommandCase

HOT = ["terms", "hot", "posts.index"]


class HotTest(CommandCase):
    def setUp(self):
        super().setUp()
        draw = random.Random(2)
        words = [f"w{number}" for number in range(300)]
        self.posts = [
            (f"2021-03-{1 + number % 28:02}", "abc"[number % 3], draw.choices(words, range(300, 0, -1), k=number % 20))
            for number in range(2000)
        ]
        with Path("posts.csv").open("w", newline="") as file:
            rows = [(day, board, " ".join(words)) for day, board, words in self.posts]
            odd = ("2021-03-01", "a", "odd \x1b[2J <script>alert(1)</script> 😀\n香港")
            csv.writer(file).writerows([("day", "board", "text"), *rows, odd])
        columns = ["--text-column=text", "--time-column=day", "--keep-columns=board"]
        self.run_command("terms", "index", "posts.csv", *columns, "-o", "posts.index")

    def test_counts_equal_those_of_plain_python(self):
        chosen = [
            (number, words)
            for number, (day, board, words) in enumerate(self.posts, 1)
            if {"w1", "w2", "w3"} & set(words)
            and "w4" not in words
            and "2021-03-05" <= day < "2021-03-20"
            and board != "b"
        ]
        documents = Counter(word for _, words in chosen for word in set(words))
        counts = Counter(word for _, words in chosen for word in words)
        expected = [
            (
                word,
                documents[word],
                counts[word],
                documents[word] / len(chosen),
                [n for n, ws in chosen if word in ws][:3],
            )
            for word in sorted(documents, key=lambda word: (-documents[word], word))[:30]
        ]
        query = ["--query=(w1 OR w2 OR w3) NOT w4", "--from=2021-03-05", "--to=2021-03-20", "--where=board=a,c"]
        digests = set()
        for flags in (
            ["--method=sort"],
            ["--method=count"],
            ["--device=reference"],
            ["--method=sort", "--device-memory=200K"],
        ):
            report = self.report(*HOT, *query, "--stop-words=none", *flags)
            self.assertEqual(report["matches"], len(chosen))
            found = [
                (
                    term["term"],
                    term["documents"],
                    term["count"],
                    term["share"],
                    [int(post["id"]) for post in term["examples"]],
                )
                for term in report["terms"]
            ]
            self.assertEqual(found, expected)
            self.assertLessEqual({"version", "devices", "ranks", "seconds"}, report.keys())
            digests.add(report["digest"])
        self.assertGreater(report["pieces"], 1)
        self.assertEqual(len(digests), 1)

    def test_several_queries_give_linked_clusters(self):
        report = self.report(*HOT, "--query=w1", "--query=w2 OR w3")
        first, second = ({term["term"] for term in cluster["terms"]} for cluster in report["clusters"])
        self.assertEqual(report["terms"], report["clusters"][0]["terms"])
        self.assertEqual({link["term"] for link in report["links"]}, first & second)
        link = report["links"][0]
        both = sum({"w1", link["term"]} <= set(words) and bool({"w2", "w3"} & set(words)) for _, _, words in self.posts)
        self.assertEqual(self.report(*HOT, "--query", link["query"])["matches"], both)
        self.assertIn(f"w1 + w2 OR w3: {link['term']}", self.run_command(*HOT, "--query=w1", "--query=w2 OR w3")[0])

    def test_compare_holds_the_reference_to_the_same_bits(self):
        output, _ = self.run_command("compare", "--on=auto", "--on=reference", *HOT, "--rank=rising", "--phrases")
        self.assertIn("Identical: 2 runs", output)

    def test_no_match_is_an_empty_result(self):
        for query in ("nothing", "😀", b"\xff\xfe"):
            report = self.report(*HOT, "--query", query)
            self.assertEqual((report["matches"], report["terms"]), (0, []))
        output, errors = self.run_command(*HOT, "--query=😀")
        self.assertIn("0 of 2,001 posts match", output)
        self.assertIn("holds no word", errors)

    def test_a_post_stays_text(self):
        flags = ["--query=港", "--stop-words=none"]
        self.assertIn(
            "\x1b[2J <script>alert(1)</script> 😀\n", self.report(*HOT, *flags)["terms"][0]["examples"][0]["text"]
        )
        for examples in ([], ["--examples=2"]):
            output, _ = self.run_command(*HOT, *flags, *examples)
            self.assertNotIn("\x1b", output)
            self.assertIn("<script>alert(1)</script> 😀 香港", output)

    def test_a_malformed_query_is_shown_with_its_place(self):
        output, errors = self.run_command(*HOT, "--query=香港 AND (w1", status=2)
        self.assertEqual(output, "")
        self.assertEqual(errors.splitlines()[1:], ["  香港 AND (w1", "           ^"])
        self.assertIn("at character 8: this bracket is never closed", errors)

    def test_bad_options_are_refused(self):
        self.assert_refused("documents|count|significance|rising", *HOT, "--rank=best")
        self.assert_refused('no column "town"', *HOT, "--where=town=x")
        self.assert_refused("ISO 8601", *HOT, "--from=yesterday")
        self.assert_refused("needs at least", *HOT, "--device-memory=1K")
        self.assert_refused("missing.txt", *HOT, "--stop-words=missing.txt")
        self.assert_refused("posts.csv", "terms", "hot", "posts.csv")


if __name__ == "__main__":
    unittest.main()
