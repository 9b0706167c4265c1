"""Hot terms, the word detector, devices, sort and scan in Python, and the package's stub."""

import ast
import unittest
from dataclasses import asdict
from datetime import date, datetime, timezone
from pathlib import Path

import numpy as np
import pandas as pd
import samples
import sounds
from nanobind.stubgen import StubGen
from python_case import PythonCase, assert_equal, every_device, repickled
from scipy.io import wavfile
from sklearn.base import clone

import equirun
from equirun import HotTerms, WordDetector

COLUMNS = {"text_column": "text", "time_column": "created", "keep_columns": ["airline"], "timezone": "Asia/Hong_Kong"}
INDEX = (
    "terms index posts.csv --text-column=text --time-column=created --keep-columns=airline --timezone=Asia/Hong_Kong"
)
SMALL = {"layers": "h16w3", "max_iter": 25, "n_batches": 2, "batch_seconds": 30}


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


class PrimitivesTest(PythonCase):
    def test_devices_are_the_commands(self):
        listed = self.report("devices")["devices"]
        self.assertEqual(len(equirun.devices()), len(listed))
        for ours, theirs in zip(equirun.devices(), listed, strict=True):
            self.assertLessEqual((asdict(ours) | {"memory_bytes": theirs["memory_bytes"]}).items(), theirs.items())
        self.assertEqual(self.run_command("--version")[0], f"equirun {equirun.__version__}\n")

    def test_sort_and_scan_agree_with_numpy(self):
        draw = np.random.default_rng(1)
        for device in every_device():
            keys = draw.integers(-500, 500, 10_007, dtype=np.int32)
            values, kept = draw.random(len(keys), dtype=np.float32), keys.copy()
            order = np.argsort(keys, kind="stable")
            assert_equal(equirun.sort(keys, values, device=device), (keys[order], values[order]))
            assert_equal(equirun.scan(keys, device=device), np.cumsum(keys))
            assert_equal(keys, kept)
        for dtype in ("int16", ">i4", "float64", "bool"):
            found = equirun.sort(keys.astype(dtype)[::-2])
            assert_equal(found, np.sort(keys.astype(dtype)[::-2]), strict=True)
        assert_equal(equirun.sort(keys, np.c_[keys, values].astype(str))[1], np.c_[keys, values].astype(str)[order])
        assert_equal(equirun.scan(keys, "min"), np.minimum.accumulate(keys))
        assert_equal(equirun.scan(np.full(3, 100, np.int8), exclusive=True), [0, 100, 200])
        self.assertEqual((equirun.sort([]).size, equirun.scan([]).size), (0, 0))

    def test_bad_arrays_are_refused(self):
        self.refuses("NaN", equirun.sort, [1.0, np.nan])
        self.refuses("shape (2, 2)", equirun.sort, np.eye(2))
        self.refuses("numbers", equirun.sort, ["a"])
        self.refuses("2 keys", equirun.sort, [1, 2], [1])
        self.refuses("masked", equirun.scan, np.ma.masked_equal([3, -9], -9))
        self.refuses("integers", equirun.scan, [0.5])
        self.refuses("operation", equirun.scan, [1], "product")
        self.refuses("no reference", equirun.scan, [1], device="reference")


class StubTest(unittest.TestCase):
    def test_the_stub_is_that_of_the_module(self):
        generator = StubGen(equirun._core, include_docstrings=False)
        generator.put(equirun._core)
        shipped = Path(equirun.__file__).with_name("_core.pyi").read_text()

        def definitions(text):
            return [
                ast.unparse(node) for node in ast.parse(text).body if isinstance(node, ast.ClassDef | ast.FunctionDef)
            ]

        self.assertEqual(definitions(shipped), definitions(generator.get()), "build the target equirun_stub")


if __name__ == "__main__":
    unittest.main()
