"""What follows a first `lda fit` or `plsa fit`, as a user would run it. The first argument is the command's path."""

import csv
import os
import random
import signal
import subprocess
import time
import unittest
from pathlib import Path

from command_case import BINARY, CommandCase

THEMES = [
    ["apple", "pear", "plum", "grape", "melon", "cherry"],
    ["kernel", "driver", "buffer", "thread", "cache", "queue"],
    ["violin", "cello", "flute", "piano", "oboe", "harp"],
]
FIT = ["lda", "fit", "corpus.txt", "--topics=3"]


def top_topics(path):
    with open(path, newline="") as file:
        rows = [list(map(float, row[1:])) for row in list(csv.reader(file))[1:]]
    return [row.index(max(row)) if max(row) > min(row) else None for row in rows]


def topic_of(word, report):
    chances = [
        dict(zip(topic["words"], topic["probabilities"], strict=True)).get(word, 0) for topic in report["topics"]
    ]
    return chances.index(max(chances))


class TopicsCommandTest(CommandCase):
    def setUp(self):
        super().setUp()
        draw = random.Random(1)
        lines = [" ".join(draw.choices(THEMES[index % 3], k=20)) for index in range(30)]
        Path("corpus.txt").write_text("\n".join(lines) + "\n")

    def test_infer_reads_as_the_model_did_and_counts_unknown_words(self):
        Path("new.txt").write_text("The VIOLINS and a tuba\nzebra tuba\nApples, pears\n")
        for workload in ("lda", "plsa"):
            fit = self.report(workload, *FIT[1:], "--stem=english", "-o", "model")
            report = self.report(workload, "infer", "model", "new.txt", "--doc-topics=new.csv")
            self.assertEqual(top_topics("new.csv"), [topic_of("violin", fit), None, topic_of("pear", fit)])
            fields = ("documents", "tokens", "unknown_words", "unknown_tokens", "commonest_unknown_words")
            self.assertEqual([report[field] for field in fields], [3, 3, 2, 3, ["tuba", "zebra"]])
            self.assertAlmostEqual(report["topics"][topic_of("pear", fit)]["share"], 2 / 3, delta=0.01)
        output, _ = self.run_command("plsa", "infer", "model", "-", input=b"harp tuba\n")
        self.assertIn("Unknown to the model: 1 word, with 1 token (50.0%), such as tuba", output)
        self.assert_refused("use 'equirun plsa'", "lda", "infer", "model", "new.txt")
        self.assert_refused("named twice", "plsa", "infer", "model", "new.txt", "--doc-topics=model")

    def test_update_adds_words_to_the_model_in_its_place(self):
        before = self.report(*FIT, "-o", "model")
        Path("new.txt").write_text("tuba violin tuba harp tuba\n" * 30)
        update = ["lda", "update", "model", "new.txt"]
        self.assert_refused("-o MODEL is required", *update)
        self.assert_refused("named twice", *update, "-o", "other", "--doc-topics=model")
        after = self.report(*update, "-o", "model", "--report=update.html")
        fields = ("documents", "new_documents", "vocabulary_size", "new_words", "updates")
        self.assertEqual([after[field] for field in fields], [60, 30, 19, 1, 1])
        self.assertEqual(topic_of("tuba", after), topic_of("violin", before))
        self.assertEqual(topic_of("pear", after), topic_of("pear", before))
        self.assertEqual(self.report("show", "model")["topics"], after["topics"])

    def test_a_kill_or_an_interrupt_and_a_resume_give_the_digest_of_an_unbroken_run(self):
        for method, sent, every in (
            ("stream", signal.SIGKILL, 0),
            ("cvb0", signal.SIGINT, 0.2),
            ("cvb", signal.SIGTERM, 0.2),
        ):
            fit = [*FIT, f"--method={method}"]
            saved = ["--checkpoint", method, "--resume"]
            command = [BINARY, *fit, *saved, f"--checkpoint-every={every}", "--iterations=1000000000", "-o", "model"]
            with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
                while not os.path.exists(method) and process.poll() is None:
                    time.sleep(0.01)
                process.send_signal(sent)
                errors = process.stderr.read()
            self.assertEqual(process.returncode, 130 if sent != signal.SIGKILL else -sent, errors)
            self.assertFalse(os.path.exists("model"))

            sweeps = f"--iterations={int(errors.split('saved ')[1].split()[0].replace(',', '')) if errors else 2000}"
            resumed = self.report(*fit, *saved, sweeps, "--resident-shards=2")
            self.assertGreater(resumed["resumed_after"], 0)
            if sent != signal.SIGKILL:
                self.assertEqual(resumed["resumed_after"], resumed["iterations"])
            self.assertEqual(resumed["digest"], self.report(*fit, sweeps)["digest"])
            self.assert_refused("its --seed is 0", *fit, *saved, "--seed=1")
        self.assert_refused("--resume needs --checkpoint", *FIT, "--resume")
        self.assert_refused("leave out --resume", "compare", "--", *FIT, *saved)

    def test_a_resume_takes_the_settings_that_are_not_given_from_the_checkpoint(self):
        settings = [*FIT, "--method=cvb0", "--seed=3", "--alpha=0.3"]
        resume = [*FIT[:3], "--checkpoint=state", "--resume", "--iterations=9"]
        self.assert_refused("--topics is required", *FIT[:3])
        self.assert_refused("no lda checkpoint to take it from", *resume)
        self.report(*settings, "--checkpoint=state", "--iterations=4")
        self.assertEqual(self.report(*resume)["digest"], self.report(*settings, "--iterations=9")["digest"])
        self.assert_refused("its --seed is 3", *resume, "--seed=0")

    def test_each_method_and_prior_can_be_chosen(self):
        for workload, flags, expected in (
            ("lda", ["--method=cvb"], {"method": "cvb", "alpha": 0.1, "beta": 4 / 15}),
            ("lda", ["--method=cvb0", "--alpha=0.5", "--beta=0.2"], {"method": "cvb0", "alpha": 0.5, "beta": 0.2}),
            ("plsa", ["--method=dense", "--precision=double"], {"method": "dense", "precision": "double"}),
        ):
            report = self.report(workload, *FIT[1:], *flags, "--top=6", "--device=reference")
            self.assertEqual({field: report[field] for field in expected}, expected)
            self.assertCountEqual([sorted(topic["words"]) for topic in report["topics"]], map(sorted, THEMES))
        learned = self.report(*FIT, "--alpha=auto", "--beta=auto", "--device=reference")
        self.assertEqual(len(learned["alpha"]), 3)
        self.assertLess(max(learned["alpha"]), 0.08, "each document has one theme")
        self.assertLess(learned["beta"], 0.22, "each word has one theme")
        self.assert_refused("--method", "plsa", *FIT[1:], "--method=cvb")
        self.assert_refused("--alpha", *FIT, "--alpha=much")

    def test_seed_words_order_the_topics(self):
        Path("seeds.txt").write_text("Harp, oboe, tuba\ncache\n")
        output, errors = self.run_command(*FIT, "--seed-words=seeds.txt")
        self.assertRegex(output, r"\n +0 .*violin.*\n +1 .*kernel.*\n +2 .*apple")
        self.assertIn("tuba", errors)
        self.assert_refused("words for 2 topics", *FIT[:3], "--topics=1", "--seed-words=seeds.txt", "--quiet")

    def test_several_numbers_of_topics_are_compared(self):
        report = self.report(*FIT[:3], "--topics=1,3,2")
        self.assertEqual([each["topics"] for each in report["compared"]], [1, 3, 2])
        self.assertEqual(report["digest"], self.report(*FIT)["digest"])
        self.assertRegex(self.run_command(*FIT[:3], "--topics=2,3")[0], r"held-out perplexity +NPMI.*\n.*\n +3 .*kept")
        self.assert_refused("--topics", *FIT[:3], "--topics=2,x")
        self.assert_refused("--topics is 0", *FIT[:3], "--topics=2,0")

    def test_a_corpus_beyond_the_memory_limit_gives_the_same_files_from_disk(self):
        draw = random.Random(2)
        lines = (" ".join(f"{word}:1" for word in draw.sample(range(500), 40)) for _ in range(30_000))
        Path("large.txt").write_text("".join(f"40 {line}\n" for line in lines))
        fit = ["lda", "fit", "large.txt", "--topics=3", "--iterations=2", "--device=cpu"]
        usual = self.report(*fit, "--doc-topics=usual.csv")
        os.mkdir("scratch")
        limited = self.report(*fit, "--doc-topics=limited.csv", "--host-memory=8M", "--scratch=scratch")
        self.assertEqual((usual["disk_bytes"], limited["digest"]), (0, usual["digest"]))
        self.assertGreater(limited["disk_bytes"], 2 * 8 << 20)
        self.assertEqual(Path("usual.csv").read_bytes(), Path("limited.csv").read_bytes())
        self.assertEqual(os.listdir("scratch"), [])


if __name__ == "__main__":
    unittest.main()
