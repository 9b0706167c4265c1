"""`equirun speech`, as a user runs it."""

import csv
import io
import math
import os
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from command_case import BINARY, CommandCase
from sounds import PITCHES, RATE, save, sentence, spoken, wav

WORDS = sorted(PITCHES)
SMALL = ["--layers=h16w3", "--iterations=25", "--batches=2"]
SAID = ["up", "down", "high", "high", "up", "down"]


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


class SpeechTest(CommandCase):
    """Each test has the sounds, and a model that is trained once, under `data`."""

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.data, cls.fitted = Path(folder.name), None
        for word in WORDS:
            for take in range(12):
                part = "test" if take < 3 else "train"
                save(cls.data / part / word / f"{take}.wav", wav(spoken(PITCHES[word], f"{word}{take}")))
        samples, cls.spans = sentence(SAID, 1)
        save(cls.data / "long.wav", wav(samples))

    def setUp(self):
        super().setUp()
        os.symlink(self.data, "data")
        if SpeechTest.fitted is None:
            outputs = ["-o", "data/model", "--predictions", "data/test.csv"]
            SpeechTest.fitted = self.fit("data/train", "--test", "data/test", *outputs)

    def fit(self, *arguments):
        return self.report("speech", "fit", *SMALL, *arguments)

    def predict(self, *arguments, **options):
        return self.report("speech", "predict", "data/model", *arguments, **options)

    def detect(self, *arguments, **options):
        return self.report("speech", "detect", "data/model", *arguments, **options)

    def test_fit_reports_its_model_and_its_test(self):
        report = self.fitted
        self.assertEqual((report["words"], report["gemm"], report["settings"]["rate"]), (WORDS, "own", RATE))
        self.assertEqual((report["recordings"], report["spans"], report["tested_spans"]), (27, 27, 9))
        self.assertEqual(report["parameters"], (3 * 13 + 1) * 16 + (report["settings"]["parts"] * 16 + 1) * 3)
        self.assertEqual((report["accuracy"], report["mean_average_precision"]), (1, 1))
        self.assertEqual(report["average_precision"], [1, 1, 1])
        self.assertEqual(report["confusion"], [[3, 0, 0], [0, 3, 0], [0, 0, 3]])
        self.assertEqual([step["batch"] for step in report["steps"]], [1, 2])
        self.assertLess(report["steps"][-1]["last_loss"], report["steps"][0]["first_loss"])

    def test_show_describes_the_model(self):
        shown = self.report("show", "data/model")
        for field in ("digest", "words", "parameters", "settings"):
            self.assertEqual(shown[field], self.fitted[field])
        self.assertRegex(self.run_command("show", "data/model")[0], r"--layers h16w3(?s:.*)\nhigh +0\.\d+ to 0\.\d+ s")

    def test_predict_repeats_the_test_of_the_fit(self):
        output = self.run_command("speech", "predict", "data/model", "data/test", "--predictions", "out.csv")[0]
        self.assertIn(self.fitted["predictions_digest"], output)
        self.assertRegex(output, r"9 +100.00% +1.0000\n(?s:.*)\nhigh +\. +3 +\.\n")
        self.assertEqual(Path("out.csv").read_text(), Path("data/test.csv").read_text())
        rows = rows_of(Path("out.csv").read_text())
        self.assertEqual(list(rows[0]), ["path", "start", "end", "label", "prediction", "p_down", "p_high", "p_up"])
        self.assertEqual([row["path"] for row in rows], [f"{word}/{take}.wav" for word in WORDS for take in range(3)])
        for row in rows:
            self.assertEqual(row["prediction"], max(WORDS, key=lambda word, row=row: float(row[f"p_{word}"])))

    def test_a_sound_gives_the_same_word_in_any_form(self):
        for word in WORDS:
            sound = spoken(PITCHES[word], 1)
            forms = {str(depth): wav(sound, depth=depth) for depth in (8, 16, 24, "float")}
            forms["44100"] = wav(spoken(PITCHES[word], 1, 44100), rate=44100)
            forms["stereo"] = wav(sound, sound)
            forms["opposite"] = wav(sound, [-sample for sample in sound])
            for form, content in forms.items():
                save(f"clips/{word}_{form}.wav", content)
        output = self.run_command("speech", "predict", "data/model", "clips")[0]
        for clip in os.listdir("clips"):
            self.assertRegex(output, rf"\n{clip} +{clip.split('_')[0]} +[01]\.\d+\n")
        self.assertNotIn("accuracy", output)

        piped = wav(spoken(PITCHES["up"], 1), sized=False)
        output, errors = self.run_command("speech", "predict", "data/model", "-", "--predictions", "-", input=piped)
        self.assertEqual([(row.get("label"), row["prediction"]) for row in rows_of(output)], [(None, "up")])
        self.assertIn("standard input", errors)

    def test_spans_may_have_decimal_commas_and_unknown_words(self):
        spans = [*self.spans[:-1], (*self.spans[-1][:2], "=other")]
        lines = [f"{start};{end};{word}\n".replace(".", ",") for start, end, word in spans]
        Path("list.csv").write_text("path;start;end;label\n" + "".join(f"data/long.wav;{line}" for line in lines))
        save("audacity/long.txt", "".join(lines).replace(";", "\t").encode())
        shutil.copy("data/long.wav", "audacity")

        report = self.predict("audacity")
        self.assertEqual([(row["start"], row["end"], row["label"]) for row in report["predictions"]], spans)
        self.assertEqual([row["prediction"] for row in report["predictions"]], SAID)
        self.assertEqual((report["tested_spans"], report["unknown_spans"], report["accuracy"]), (5, 1, 1))
        output, errors = self.run_command("speech", "predict", "data/model", "list.csv", "--predictions", "out.csv")
        self.assertIn(report["digest"], output)
        self.assertRegex(errors, 'warning: .*"=other"')
        self.assertEqual(rows_of(Path("out.csv").read_text())[-1]["label"], "'=other")

    def test_predictions_keep_the_order_of_a_list(self):
        spans = [f"data/long.wav,{word},{start},{end}\n" for start, end, word in self.spans]
        Path("list.csv").write_text(f"path,label,start,end\n{spans[1]}data/test/high/0.wav,,,\n{spans[0]}")
        rows = rows_of(self.run_command("speech", "predict", "data/model", "list.csv", "--predictions=-")[0])
        self.assertEqual([row["label"] for row in rows], ["down", "", "up"])
        self.assertEqual([row["prediction"] for row in rows], ["down", "high", "up"])
        self.assertTrue(all(float(row[f"p_{row['prediction']}"]) > 0.5 for row in rows), rows)

    def test_detect_finds_the_words_and_writes_labels(self):
        report = self.detect("data/long.wav", "--labels", "found.txt")
        found = report["detections"]
        self.assertEqual([each["word"] for each in found], SAID)
        for each, (start, end, _) in zip(found, self.spans, strict=True):
            self.assertAlmostEqual((each["start"] + each["end"]) / 2, (start + end) / 2, delta=0.1)
            self.assertTrue(report["threshold"] <= each["score"] <= 1)
        self.assertAlmostEqual(report["audio_seconds"], self.spans[-1][1] + 0.6, delta=0.01)
        self.assertGreater(report["times_real_time"], 0)
        labels = "".join(f"{each['start']:.6f}\t{each['end']:.6f}\t{each['word']}\n" for each in found)
        self.assertEqual(Path("found.txt").read_text(), labels)

        piped = wav(sentence(SAID, 1)[0], sized=False)
        self.assertEqual(self.run_command("speech", "detect", "data/model", "-", "--labels=-", input=piped)[0], labels)
        best = max(found, key=lambda each: each["score"])
        least = best["score"] - 1e-5
        output = self.run_command("speech", "detect", "data/model", "data/long.wav", f"--threshold={least}")[0]
        self.assertRegex(output, rf"\n *\d\.\d\d +\d\.\d\d +{best['word']} +{best['score']:.3f}\n")
        self.assertIn(f"Found       {sum(each['score'] >= least for each in found)} word", output)

    def test_silence_gives_numbers_and_no_words(self):
        save("silence.wav", wav([0] * 2 * RATE))
        (row,) = rows_of(self.run_command("speech", "predict", "data/model", "silence.wav", "--predictions=-")[0])
        self.assertTrue(all(math.isfinite(float(row[f"p_{word}"])) for word in WORDS), row)
        self.assertIn("No word reaches", self.run_command("speech", "predict", "data/model", "silence.wav")[0])
        self.assertEqual(self.detect("silence.wav")["detections"], [])

    def test_resuming_gives_the_same_model(self):
        flags = ["speech", "fit", "data/train", *SMALL[:2], "--checkpoint", "state", "--resume"]
        self.assertEqual(self.report(*flags, "--batches=1")["resumed_after"], 0)
        output = self.run_command(*flags, "--batches=2")[0]
        self.assertIn("resumed after batch 1", output)
        self.assertIn(self.fitted["digest"], output)
        self.assertEqual(self.report("show", "state")["digest"], self.fitted["digest"])

    def test_ctrl_c_or_sigterm_and_a_resume_give_the_digest_of_an_unbroken_run(self):
        fit = ["speech", "fit", "data/train", "--layers=h16w3", "--iterations=5", "--batch-seconds=20"]
        for sent in (signal.SIGINT, signal.SIGTERM):
            saved = ["--checkpoint", sent.name, "--resume"]
            command = [BINARY, *fit, *saved, "--batches=1000000", "-o", "model"]
            with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
                while not os.path.exists(sent.name) and process.poll() is None:
                    time.sleep(0.01)
                process.send_signal(sent)
                errors = process.stderr.read()
            self.assertEqual(process.returncode, 130, errors)
            self.assertRegex(errors, rf"saved \d+ batch(es)? in {sent.name}; --resume goes on")
            self.assertFalse(os.path.exists("model"))

            finished = int(errors.split("saved ")[1].split()[0])
            batches = f"--batches={finished + 1}"
            resumed = self.report(*fit, *saved, batches)
            self.assertEqual(resumed["resumed_after"], finished)
            self.assertEqual(resumed["digest"], self.report(*fit, batches)["digest"])
        self.assert_refused("made with --weight-decay 5e-05, not 0.5", *fit, *saved, "--weight-decay=0.5")
        self.assert_refused("made with augmentation on, not off", *fit, *saved, "--no-augment")

    def test_validation_stands_in_for_a_test(self):
        flags = ["--validation=0.25", "--no-augment", "--background=0", "--parts=2", "--seed=1"]
        report = self.fit("data/train", *flags, "--predictions", "out.csv")
        self.assertEqual(len(rows_of(Path("out.csv").read_text())), report["validation_recordings"])
        self.assertEqual(report["steps"][0]["spans"], 27 - report["tested_spans"])
        self.assertEqual(report["accuracy"], report["steps"][report["kept_batch"] - 1]["validation_accuracy"])

    def test_compare_judges_bits_and_distance(self):
        # One shape, as the other's kernels take long to compile and the library's tests run both.
        twice = ["compare", "--on=cpu/cpu", "--on=cpu/cpu", "speech"]
        report = self.report(*twice, "fit", "data/train", *SMALL, "--test=data/test", "--checkpoint=state")
        self.assertEqual([run["digest"] for run in report["runs"]], [self.fitted["digest"]] * 2)
        self.assertTrue(report["identical"])
        self.assertIn("Identical", self.run_command(*twice, "detect", "data/model", "data/long.wav")[0])
        report = self.report("compare", "--on=cpu/cpu", "--", "speech", "predict", "data/model", "data/test")
        self.assertEqual(report["runs"][0]["digest"], self.fitted["predictions_digest"])
        self.assertLess(report["runs"][-1]["deviation"], 1e-3)

    def test_bad_audio_is_named_before_training(self):
        Path("broken.wav").write_text("not sound")
        save("minutes.wav", wav([0] * 100_000, rate=1000))
        lists = {
            "minutes.wav": "path,label\nminutes.wav,up\n",
            "broken.wav": "path,label\nbroken.wav,up\n",
            "absent.wav": "path,label\nabsent.wav,up\n",
            "long.wav": "path,label,start,end\ndata/long.wav,up,1,99\n",
        }
        for name, text in lists.items():
            Path("list.csv").write_text(text)
            self.assert_refused(name, "speech", "fit", "list.csv")
            self.assert_refused(name, "speech", "fit", "data/train", "--test", "list.csv", "--checkpoint", "state")
        self.assertFalse(Path("state").exists())
        self.assert_refused("broken.wav", "speech", "detect", "data/model", "broken.wav")
        self.assert_refused("long.wav", "speech", "detect", "data/long.wav", "data/model")
        self.assert_refused("no labels", "speech", "fit", "data/long.wav")

    def test_help_gives_the_memory_from_which_sound_waits_on_disk(self):
        for command in ("fit", "predict"):
            self.assertIn("(default: 128M)", " ".join(self.run_command("speech", command, "--help")[0].split()))

    def test_bad_flags_are_refused(self):
        for part, *flags in [
            ("h16", "--layers=h16"),
            ("max", "--pooling=max"),
            ("--parts is 0", "--parts=0"),
            ("--rate is 11025", "--rate=11025"),
            ("--batch-seconds is 0.5", "--batch-seconds=0.5"),
            ("--validation is 1", "--validation=1"),
            ("--math", "--gemm=clblast"),
            ("--checkpoint", "--resume"),
            ("--test", "--report=page.html"),
            ("--test", "--predictions=out.csv"),
            ("cannot write", "--checkpoint=absent/state"),
            ("named twice", "--checkpoint=model", "-o", "model"),
            ("named twice", "-o", "data/train/up/5.wav"),
        ]:
            self.assert_refused(part, "speech", "fit", "data/train", *flags)
        detect = ["speech", "detect", "data/model"]
        self.assert_refused("threshold", *detect, "data/long.wav", "--threshold=2")
        self.assert_refused("--json", *detect, "data/long.wav", "--labels=-", "--json")
        self.assert_refused("to a file first", "compare", *detect, "-", input=b"")
        self.assert_refused("--resume", "compare", "speech", "fit", "data/train", "--checkpoint=state", "--resume")
        self.assert_refused("needs labels", "speech", "predict", "data/model", "data/long.wav", "--report=page.html")


if __name__ == "__main__":
    unittest.main()
