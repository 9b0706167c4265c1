"""The word detector in Python, against the command."""

import json
import os
import signal
import threading
import time
import unittest
from pathlib import Path

import numpy as np
import pandas as pd
import samples
import sounds
from python_case import PythonCase, assert_equal, repickled
from scipy.io import wavfile
from sklearn.base import clone

import equirun
from equirun import WordDetector

SMALL = {"layers": "h16w3", "max_iter": 25, "n_batches": 2, "batch_seconds": 30}
BRIEF = {"layers": "h16w3", "max_iter": 5, "n_batches": 2, "batch_seconds": 10}
FIT = ["speech", "fit", "--layers=h16w3", "--iterations=5", "--batches=2", "--batch-seconds=10"]


class WordDetectorTest(PythonCase):
    def test_paths_bytes_and_arrays_give_the_commands_model_and_answers(self):
        paths, words = samples.write_clips("clips")
        flags = ["--layers=h16w3", "--iterations=25", "--batches=2", "--batch-seconds=30"]
        self.run_command("speech", "fit", "clips", *flags, "-o", "theirs")
        arrays = [wavfile.read(path)[1] for path in paths]
        mixed = [
            [path, bytearray(path.read_bytes()), array, array / 32768][index % 4]
            for index, (path, array) in enumerate(zip(paths, arrays, strict=True))
        ]
        for X, y in (("clips", None), (mixed, words)):
            detector = WordDetector(**SMALL, sample_rate=sounds.RATE).fit(X, y)
            detector.save("ours")
            self.assertEqual(Path("ours").read_bytes(), Path("theirs").read_bytes())

        heard, spans = sounds.sentence(["up", "high", "down"], 1)
        sounds.save("meeting.wav", sounds.wav(heard, depth="float"))
        detections = self.report("speech", "detect", "theirs", "meeting.wav")["detections"]
        self.assertEqual([each["word"] for each in detections], ["up", "high", "down"])
        listed = [
            ("meeting.wav", spans[0][2], *spans[0][:2]),
            (paths[0], "down", "", ""),
            ("meeting.wav", spans[1][2], *spans[1][:2]),
        ]
        samples.write_csv("list.csv", [("path", "label", "start", "end"), *listed])
        self.run_command("speech", "predict", "theirs", "list.csv", "--predictions=found.csv")
        loaded = repickled(WordDetector.load("theirs", sample_rate=sounds.RATE))
        for device in equirun.devices():
            loaded.set_params(device=device.id)
            assert_equal(loaded.predict_proba("list.csv"), pd.read_csv("found.csv").iloc[:, -3:].to_numpy(np.float32))
            for recording in ("meeting.wav", np.array(heard), np.c_[heard, heard]):
                pd.testing.assert_frame_equal(
                    pd.DataFrame(loaded.detect(recording)), pd.DataFrame(detections), rtol=1e-6
                )
        assert_equal(loaded.predict(arrays), words)
        self.assertEqual((loaded.score("list.csv"), loaded.score(arrays[:2], ["down", "up"])), (1, 0.5))

        # 10 comes before 2 as text, and after it as a number.
        numbers = [{"down": 10, "high": 2, "up": 9}[word] for word in words]
        detector.fit(arrays, numbers)
        assert_equal(detector.predict(arrays), numbers)
        self.assertEqual([each.word for each in detector.detect("meeting.wav")], [9, 2, 10])

        for part, X, y in [
            ("NaN", [np.full(800, np.nan)], ["up"]),
            ("shape (2, 800)", [np.zeros((2, 800))], ["up"]),
            ("shape (0,)", [np.zeros(0)], ["up"]),
            ("int64", [np.zeros(800, np.int64)], ["up"]),
            ("in a list", arrays[0], ["up"]),
            ("in a list", np.zeros((800, 2)), ["up"]),
            ("X[1]", [arrays[0], b"no sound"], ["up", "down"]),
            ("2 clips, and y has 1", arrays[:2], ["up"]),
            ("y must give", arrays, None),
            ("its own labels", "clips", words),
            ("no recordings", [], []),
        ]:
            self.refuses(part, detector.fit, X, y)
        self.refuses("sample_rate", WordDetector().fit, arrays, words)
        self.refuses("h0w3", WordDetector(layers="h0w3").fit, "clips")
        self.refuses("threshold", detector.detect, "meeting.wav", threshold=2)
        self.refuses("absent.wav", detector.detect, "absent.wav", error=FileNotFoundError)
        assert_equal(detector.predict(arrays), numbers)

    def test_reports_and_files_are_the_commands(self):
        paths, words = samples.write_clips("clips", range(4))
        samples.write_clips("test", range(4, 6))
        outputs = ["--report=theirs.html", "--predictions=theirs.csv"]

        def assert_same(detector, X, **options):
            self.assertEqual(detector.report(X, **options).html, Path("theirs.html").read_text())
            detector.save_predictions("ours.csv", X, **options)
            self.assertEqual(Path("ours.csv").read_text(), Path("theirs.csv").read_text())

        detector = repickled(WordDetector(**BRIEF, validation_fraction=0.25).fit("clips"))
        fitted = self.report(*FIT, "clips", "--validation=0.25", *outputs, "-o", "model")
        assert_same(detector, "clips", validation=True)
        self.assertEqual(detector.history_, fitted["steps"])
        self.report(*FIT, "clips", "--validation=0.25", "--test=test", *outputs)
        assert_same(detector, "test")

        loaded = WordDetector.load("model")
        predicted = self.report("speech", "predict", "model", "test", *outputs)
        assert_same(loaded, "test")
        scores = loaded.metrics("test")
        self.assertIn("mean_average_precision", scores)
        self.assertLessEqual(scores.items(), predicted.items())
        self.assertEqual((loaded.layers, loaded.history_), ("h16w3", []))
        self.assertIn('Settings    layers="h16w3" activation="softsign" parts=6', loaded.summary())
        self.assertIn(fitted["digest"], loaded.summary())
        self.assertIn(json.dumps("recordings"), loaded.report(paths, words).html)

        sounds.save("meeting.wav", sounds.wav(sounds.sentence(["up", "down"], 1)[0]))
        self.run_command("speech", "detect", "model", "meeting.wav", "--threshold=0.01", "--labels=theirs.txt")
        self.assertTrue(loaded.detect("meeting.wav", threshold=0.01, labels="ours.txt"))
        self.assertEqual(Path("ours.txt").read_text(), Path("theirs.txt").read_text())

        with self.assertWarnsRegex(equirun.InputWarning, 'X has words that the model does not learn.*"left"'):
            self.assertEqual(loaded.metrics(paths[:2], ["down", "left"])["unknown_spans"], 1)
        self.refuses("report needs labels", loaded.report, paths)
        self.refuses("no labels", loaded.metrics, paths)
        self.refuses("validation_fraction", loaded.report, "clips", validation=True)
        self.refuses("that were fitted", detector.report, "test", validation=True)
        self.refuses("named twice", loaded.save_predictions, paths[0], "clips")
        self.refuses("named twice", loaded.detect, "meeting.wav", labels="meeting.wav")

    def test_the_options_are_the_commands_under_pythons_names(self):
        paths, words = samples.write_clips("clips", range(2))
        rows = "".join(f"{path}|{word}é\n" for path, word in zip(paths, words, strict=True))
        Path("list.txt").write_text(rows, encoding="windows-1252")
        options = {"format": "list", "encoding": "windows-1252", "delimiter": "|", "rate": 8200, "gemm": "own"}
        flags = [f"--{name}={value}" for name, value in options.items()]
        theirs = self.report(*FIT, "list.txt", *flags, "--header=no", "--no-augment", "--seed=3")
        detector = clone(WordDetector(**BRIEF, **options, header=False, augment=False, random_state=3)).fit("list.txt")
        self.assertEqual((detector.digest_, list(detector.classes_)), (theirs["digest"], ["downé", "highé", "upé"]))
        self.assertIn("gemm : Who multiplies", WordDetector.__doc__)
        for part, given in [
            ("max_iter is 0", {"max_iter": 0}),
            ("validation_fraction is 0.9", {"validation_fraction": 0.9}),
            ("batch_seconds is 0.5", {"batch_seconds": 0.5}),
            ("n_batches must be a whole number", {"n_batches": 1.5}),
            ("activation takes softsign|sigmoid", {"activation": "relu"}),
            ("rate is 11025", {"rate": 11025}),
            ('needs math="fast"', {"gemm": "clblast"}),
            ("resume=True needs checkpoint", {"resume": True}),
            ("delimiter does not apply", {"delimiter": ";"}),
            ("named twice", {"checkpoint": paths[0]}),
        ]:
            self.refuses(part, WordDetector(**given).fit, "clips")

    def test_sigterm_leaves_a_checkpoint_that_resumes_to_the_same_bits(self):
        samples.write_clips("clips", range(2))
        detector = WordDetector(**BRIEF, checkpoint="state", resume=True).set_params(n_batches=10**6)

        def terminate():
            while not os.path.exists("state"):
                time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGTERM)

        threading.Thread(target=terminate, daemon=True).start()
        saved = r"saved \d+ batch(es)? in state; resume=True goes on"
        with self.assertWarnsRegex(equirun.InputWarning, saved) as warned, self.assertRaises(SystemExit):
            detector.fit("clips")
        detector.set_params(n_batches=int(str(warned.warning).split()[1]) + 1)
        unbroken = clone(detector).set_params(checkpoint=None, resume=False).fit("clips")
        self.assertEqual(detector.fit("clips").digest_, unbroken.digest_)
        self.refuses("made with max_iter 5, not 6", detector.set_params(max_iter=6).fit, "clips")


if __name__ == "__main__":
    unittest.main()
