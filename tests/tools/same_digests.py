"""Every workload gives the same bits, and writes the same files, however many share it."""

from pathlib import Path

from team_case import LDA, SPEECH, write_clips, write_corpus, write_table


class SameDigests:
    """For a TeamCase whose report_on(count, *arguments) runs the command on so many devices or ranks."""

    def assert_same_everywhere(self, *arguments, files=(), counts=(1, 2, 3)):
        def outcome(report):
            self.assertTrue(all(device["share"] > 0 and not device["idle"] for device in report["devices"]), report)
            written = [Path(name).read_bytes() for name in files]
            for name in files:
                Path(name).rename(f"kept-{name}")
            return report["digest"], report.get("predictions_digest"), written

        expected = outcome(self.report_on_devices(1, *arguments))
        for count in counts:
            with self.subTest(arguments=arguments, count=count):
                report = self.report_on(count, *arguments, "--split=even")
                self.assertEqual(len(report["devices"]), count)
                self.assertEqual(outcome(report), expected)

    def test_lda(self):
        write_corpus()
        outputs = ["-o", "model", "--doc-topics", "topics.csv"]
        self.assert_same_everywhere(*LDA, "--holdout=0.1", *outputs, files=["model", "topics.csv"])
        self.assert_same_everywhere(*LDA, "--method=cvb", "--beta=auto", "--iterations=12", counts=[3])
        write_corpus(seed=2)
        again = ["kept-model", "corpus.txt", "--doc-topics", "topics.csv"]
        self.assert_same_everywhere("lda", "infer", *again, files=["topics.csv"], counts=[3])
        self.assert_same_everywhere("lda", "update", *again, "-o", "new", files=["new", "topics.csv"], counts=[2])

    def test_plsa(self):
        write_corpus()
        self.assert_same_everywhere("plsa", *LDA[1:], "--iterations=5")

    def test_hot_terms(self):
        write_corpus()
        self.run_command("terms", "index", "corpus.txt", "-o", "posts.index")
        self.assert_same_everywhere("terms", "hot", "posts.index", "--query=xxa OR yyb", "--query=zzc", "--phrases")

    def test_artmap(self):
        write_table()
        fit, outputs = ["artmap", "fit", "table.csv"], ["-o", "model", "--predictions", "out.csv"]
        self.assert_same_everywhere(*fit, "--ensemble=4", "--folds=3", *outputs, files=["model", "out.csv"])
        self.assert_same_everywhere("artmap", "predict", "kept-model", "table.csv", counts=[3])
        update = ["artmap", "update", "kept-model", "table.csv", "-o", "new"]
        self.assert_same_everywhere(*update, files=["new"], counts=[2])
        self.assert_same_everywhere(*fit, "--target=x", "--search", "--ensemble=2", counts=[3])

    def test_the_word_detector(self):
        write_clips()
        outputs = ["--test=clips", "-o", "model", "--predictions", "out.csv"]
        self.assert_same_everywhere(*SPEECH, "--batches=2", *outputs, files=["model", "out.csv"])
        self.assert_same_everywhere("speech", "detect", "kept-model", "long.wav", "--threshold=0.05", counts=[3])
