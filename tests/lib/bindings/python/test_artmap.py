"""Bayesian ARTMAP in Python, against the command and scikit-learn."""

import contextlib
import io
import unittest
import warnings
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import samples
from python_case import PythonCase, assert_equal, every_device, repickled
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from equirun import BayesianARTMAPClassifier as Classifier
from equirun import BayesianARTMAPRegressor as Regressor
from equirun import Context, InputWarning

FEATURES = ["x", "y", "colour"]
CLASSIFY = ["artmap", "fit", "table.csv", "--ignore=size"]


class ArtmapTest(PythonCase):
    def setUp(self):
        super().setUp()
        samples.write_csv("table.csv", samples.table())
        samples.write_csv("new.csv", samples.table(60, seed=2))
        self.table, self.new = pd.read_csv("table.csv"), pd.read_csv("new.csv")
        self.X, self.y = self.table[FEATURES], self.table["digit"]

    def test_scikit_learns_checks_all_pass(self):
        self.assert_passes_checks(Classifier())
        self.assert_passes_checks(Regressor())

    def test_a_frame_gives_the_commands_file_and_predictions(self):
        self.table[[*FEATURES, "digit"]].to_csv("plain.csv", index=False)
        self.run_command("artmap", "fit", "plain.csv", "-o", "theirs")
        for device in every_device():
            model = Classifier(device=device).fit(self.X, self.y)
            model.save("ours")
            self.assertEqual(Path("ours").read_bytes(), Path("theirs").read_bytes())

        self.run_command(*CLASSIFY, "-o", "ignoring")
        self.run_command("artmap", "predict", "ours", "new.csv", "--predictions=found.csv")
        found = pd.read_csv("found.csv")
        for each in (model, Classifier.load("ignoring"), repickled(model)):
            assert_equal(each.classes_, [2, 7, 10])
            assert_equal(each.predict(self.new[FEATURES]), found["prediction"])
            assert_equal(each.predict_proba(self.new[FEATURES]), found[["p_2", "p_7", "p_10"]].to_numpy(np.float32))
        self.assertEqual(model.score(self.new[FEATURES], self.new["digit"]), 1)
        self.refuses("BayesianARTMAPClassifier.load", Regressor.load, "ours")

    def test_a_regressor_gives_the_commands_means_and_spreads(self):
        flags = ["--target=size", "--ignore=digit", "--target-width=0.1", "--test=new.csv", "--predictions=found.csv"]
        digest = self.report("artmap", "fit", "table.csv", *flags, "-o", "theirs")["digest"]
        found = pd.read_csv("found.csv")
        for model in (Regressor(target_width=0.1).fit(self.X, self.table["size"]), Regressor.load("theirs")):
            self.assertEqual((model.digest_, model.target_width), (digest, 0.1))
            # The command writes 9 to 12 digits.
            np.testing.assert_allclose(model.predict(self.new[FEATURES], return_std=True), found.T, rtol=1e-8)
        both = Regressor().fit(self.X, self.table[["size", "digit"]])
        self.assertEqual(both.digest_, self.report("artmap", "fit", "table.csv", "--target=size,digit")["digest"])
        self.assertGreater(both.score(self.new[FEATURES], self.new[["size", "digit"]]), 0.9)
        self.refuses("1 targets, and the model 2", both.partial_fit, self.X, self.y)

    def test_each_parameter_is_its_flag(self):
        cases = {
            "": {},
            "--width=0.2 --lambda=0.9": {"width": 0.2, "variance_ratio": 0.9},
            "--width=5 --pmin=0": {"width": 5, "min_probability": 0},
            "--variance=published": {"variance": "published"},
            "--max-categories=2": {"max_categories": 2},
            "--ensemble=3 --seed=5": {"n_estimators": 3, "random_state": 5},
            "--ensemble=3 --ensemble-by=chunks --kernel=grid": {
                "n_estimators": 3,
                "ensemble_by": "chunks",
                "kernel": "grid",
            },
            "--shuffle": {"shuffle": True},
            "--search --lambda=0.04": {"search": True, "variance_ratio": 0.04},
        }
        digests = set()
        for flags, params in cases.items():
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                model, report = Classifier(**params).fit(self.X, self.y), self.report(*CLASSIFY, *flags.split())
            full = ["the model has reached max_categories=2"] if "max_categories" in params else []
            self.assertEqual([str(each.message).split(",")[0] for each in caught], full)
            self.assertEqual((model.digest_, model.n_categories_), (report["digest"], report["categories"]), flags)
            self.assertEqual(model.settings_["width"], report["settings"]["width"])
            digests.add(model.digest_)
        self.assertEqual(len(digests), len(cases))

    def assert_same_fields(self, ours, theirs):
        self.assertLessEqual({"digest", "categories", "columns"}, ours.keys())
        self.assertEqual(ours, {name: theirs[name] for name in ours})

    def test_a_path_gives_the_commands_files_and_figures(self):
        self.table.assign(colour=self.table["colour"] + "é").to_csv("odd.txt", sep="|", index=False, encoding="latin-1")
        layout = {"format": "csv", "encoding": "latin-1", "delimiter": "|", "header": True}
        flags = ["odd.txt", "--format=csv", "--encoding=latin-1", "--delimiter=|", "--header=yes", "--folds=3"]
        for model, columns, score in [
            (Classifier(target="digit", ignore=["size"]), ["--target=digit", "--ignore=size"], "accuracy"),
            (Regressor(target="size", categorical="digit"), ["--target=size", "--categorical=digit"], "rmse"),
        ]:
            outputs = ["--output=theirs", "--predictions=theirs.csv", "--report=theirs.html"]
            printed = self.report("artmap", "fit", *flags, *columns, *outputs)
            model.set_params(folds=3, **layout).fit(Path("odd.txt"), predictions="ours.csv").save("ours")
            model.report().save("ours.html")
            for suffix in ("", ".csv", ".html"):
                self.assertEqual(Path("ours" + suffix).read_bytes(), Path("theirs" + suffix).read_bytes())
            self.assert_same_fields(model.results_, printed)
            self.assertLessEqual({score, f"prequential_{score}"}, model.results_.keys())
            frame = pd.read_csv("odd.txt", sep="|", encoding="latin-1")[model.feature_names_in_]
            assert_equal(model.predict("odd.txt"), model.predict(frame))

    def test_a_path_updates_a_model_and_brings_new_classes(self):
        self.new.assign(digit=self.new["digit"] + 1).rename(columns={"digit": "next"}).to_csv("more.csv", index=False)
        self.run_command(*CLASSIFY, "--scale-from=new.csv", "-o", "theirs")
        self.run_command(
            "artmap", "update", "theirs", "more.csv", "--target=next", "--shuffle", "--seed=4", "-o", "theirs"
        )
        model = Classifier(ignore="size", checkpoint="ours").fit("table.csv", scale_from="new.csv")
        model.set_params(shuffle=True, random_state=4).partial_fit("more.csv", target="next")
        self.assertEqual(Path("ours").read_bytes(), Path("theirs").read_bytes())
        assert_equal(model.classes_, [2, 3, 7, 8, 10, 11])
        texts = Classifier().fit(self.X, self.y.astype(str))
        self.new.assign(digit=5)[[*FEATURES, "digit"]].to_csv("fives.csv", index=False)
        self.assertEqual(list(texts.partial_fit("fives.csv").classes_), ["10", "2", "5", "7"])

        self.refuses("leave out y", model.fit, "table.csv", self.y)
        self.refuses("ignore is for the columns of a file", model.fit, self.X, self.y)
        self.refuses("both be paths", model.fit, "table.csv", scale_from=self.X)
        self.refuses("needs folds", model.fit, "table.csv", predictions="found.csv")
        self.refuses("named twice", model.evaluate, "new.csv", predictions="new.csv")
        self.refuses("target", Classifier(target="absent").fit, "table.csv")
        self.refuses("absent.csv", model.fit, "absent.csv", error=FileNotFoundError)

    def test_advice_works_as_typed(self):
        numbered = self.table[[*FEATURES, "size", "digit"]]
        numbered.to_csv("bare.csv", header=False, index=False)
        numbered.drop(columns="digit").to_csv("rows.csv", header=False, index=False)
        model = Classifier(ignore=len(FEATURES) + 1).fit("bare.csv")
        self.refuses('give target="none"', model.predict, "rows.csv")
        assert_equal(model.predict("rows.csv", target="none"), model.predict("bare.csv"))
        with self.assertWarnsRegex(UserWarning, "row id; you can leave it out of X"):
            Classifier().fit(self.X.assign(id=range(len(self.X))), self.y)

    def test_a_stream_that_fails_was_saved_along_the_way(self):
        many = pd.concat([self.table] * 60)
        many.iloc[-1, many.columns.get_loc("x")] = 1e200
        model = Classifier(checkpoint="kept", save_every=100)
        self.refuses("1e+200", model.fit, many[FEATURES], many["digit"], scale_from=self.X)
        self.assertEqual(Classifier.load("kept").results_["rows"], 16384)
        self.refuses("save_every is for a stream", model.set_params(shuffle=True).fit, self.X, self.y)
        self.refuses("needs checkpoint", Classifier(save_every=100).fit, self.X, self.y)

    def test_evaluate_is_the_commands_predict_with_its_costs(self):
        costs = [[0, 1, 1], [1e30, 0, 1e30], [1, 1, 0]]
        pd.DataFrame(costs, [2, 7, 10], [2, 7, 10]).to_csv("costs.csv")
        model = Classifier(width=1, ignore="size").fit("table.csv")
        model.save("model")
        plain = model.evaluate("new.csv")
        printed = self.report("artmap", "predict", "model", "new.csv", "--costs=costs.csv", "--predictions=theirs.csv")
        self.assertLess(printed["accuracy"], plain["accuracy"])
        X, y = self.new[FEATURES], self.new["digit"]
        for given in ("costs.csv", costs):
            self.assert_same_fields(model.set_params(costs=given).evaluate("new.csv", predictions="ours.csv"), printed)
            self.assertEqual(Path("ours.csv").read_text(), Path("theirs.csv").read_text())
            self.assertEqual(model.evaluate(X, y)["confusion"], printed["confusion"])
            self.assertEqual(model.score(X, y), printed["accuracy"])
        self.assertNotIn("accuracy", model.evaluate("new.csv", target="none"))
        self.assertEqual(model.evaluate(X, y + 100)["accuracy"], 0)
        self.refuses("has 3 classes", model.set_params(costs=np.eye(2)).predict, X)

    def test_the_summary_is_what_show_prints(self):
        model = Classifier().fit(self.X, self.y)
        model.save("model")
        theirs = "--width 0.5 --lambda 0.5 --pmin 0.9 --variance floor"
        ours = 'width=0.5 variance_ratio=0.5 min_probability=0.9 variance="floor"'
        self.assertEqual(model.summary(), self.run_command("show", "model")[0].replace(theirs, ours))

    def test_reports_and_progress(self):
        self.run_command(*CLASSIFY, "--test=new.csv", "--report=theirs.html", "-o", "model")
        model = Classifier(ignore="size").fit("table.csv")
        self.assertEqual(model.report("new.csv").html, Path("theirs.html").read_text())
        loaded = Classifier.load("model")
        self.assertIn('"name":"Test table","rows":60', loaded.report(self.new[FEATURES], self.new["digit"]).html)
        self.refuses("needs rows with a target", loaded.report)
        self.assertIn("variance_ratio : A new category's variance", Regressor.__doc__)

        class Enough(io.StringIO):
            def write(self, text):
                if "left" in text:
                    raise InterruptedError(text)

        # The fit would take minutes, and ends at the bar's first line.
        rows = np.random.default_rng(0).random((200_000, 8))
        slow = Classifier(width=0.01, device=Context(progress=True))
        with contextlib.redirect_stderr(Enough()):
            self.refuses("of 200000", slow.fit, rows, rows[:, 0] > 0.5, error=InterruptedError)

    def test_arrays_of_any_layout_agree(self):
        numbers = self.table[["x", "y"]].to_numpy(np.float32)
        expected = Classifier().fit(numbers, self.y).digest_
        forms = (numbers.astype(float), np.asfortranarray(numbers), numbers.tolist(), sparse.csc_array(numbers))
        self.assertEqual({Classifier().fit(X, self.y).digest_ for X in forms}, {expected})
        for labels in (self.y.astype(str), self.y.astype(float), self.y.astype("category"), self.y.map(bin)):
            model = Classifier().fit(numbers, labels)
            self.assertEqual(model.digest_, expected)
            assert_equal(model.predict(numbers), labels)
        decimals = pd.DataFrame(numbers).map(Decimal)
        self.assertEqual(Classifier().fit(decimals, self.y).digest_, expected)
        with self.assertWarnsRegex(InputWarning, "numbers as strings"):
            Classifier().fit(pd.DataFrame({"x": self.y.astype(str)}), self.y)
        Classifier().fit(numbers, self.y > 5).save("bools")
        assert_equal(Classifier.load("bools").predict(numbers), (self.y > 5).to_numpy(), strict=True)
        lookalikes = np.array(["1", "01", "?"])[self.y % 7 % 3 + (self.y == 10)]
        assert_equal(repickled(Classifier().fit(numbers, lookalikes)).predict(numbers), lookalikes)
        many = np.tile(numbers, (250, 1))  # More than are predicted at once.
        assert_equal(model.predict_proba(many), np.tile(model.predict_proba(numbers), (250, 1)))

    def test_partial_fit_has_the_bits_of_one_fit_and_takes_new_classes(self):
        table = self.table.sort_values("digit", kind="stable", ascending=False)
        X = table[FEATURES]
        for estimator, y in ((Classifier(), table["digit"]), (Regressor(), table["size"])):
            streamed = clone(estimator).partial_fit(X[:1], y[:1], scale_from=(X, y))
            for first, end in ((1, 150), (150, 300)):
                streamed = repickled(streamed.partial_fit(X[first:end], y[first:end]))
            self.assertEqual(streamed.digest_, estimator.fit(X, y).digest_)
            assert_equal(streamed.predict(X), estimator.predict(X))
        self.assertEqual(Regressor().fit(X, y, scale_from=X).digest_, estimator.digest_)

        early = Classifier().partial_fit(X[:50], table["digit"][:50], classes=[2, 7, 10], scale_from=X)
        assert_equal(early.predict_proba(X[:1]), [[0, 0, 1]])
        with self.assertWarnsRegex(InputWarning, "fixed the scaling"):
            Classifier().partial_fit(self.X[:3], self.y[:3])

    def test_a_pipeline_in_a_search_of_two_processes(self):
        for estimator, y in (
            (Classifier(min_probability=0), self.y),
            (Regressor(min_probability=0), self.table["size"]),
        ):
            pipeline = make_pipeline(FunctionTransformer(), estimator)
            width = f"{pipeline.steps[1][0]}__width"
            search = GridSearchCV(pipeline, {width: [100, 0.3]}, cv=2, n_jobs=2, error_score="raise").fit(self.X, y)
            self.assertEqual(search.best_params_, {width: 0.3})
            self.assertGreater(search.best_score_, 0.9)

    def test_bad_input_is_refused_and_the_model_stays(self):
        model = Classifier().fit(self.X, self.y)
        before = model.digest_
        for part, X, y in [
            ("NaN", self.X.assign(x=np.nan), self.y),
            ("NaN", self.X.assign(colour=[None, *self.X["colour"][1:]]), self.y),
            ("X[0]: has 1e+200", self.X.assign(x=1e200), self.y),
            ("holds times", self.X.assign(x=pd.Timestamp(0)), self.y),
            ("inconsistent numbers", self.X, self.y[:5]),
            ("continuous", self.X, self.table["size"]),
            ("NaN", self.X, self.y.where(self.y != 2)),
            ("0 sample", self.X[:0], self.y[:0]),
        ]:
            self.refuses(part, model.fit, X, y)
            self.refuses(part, model.partial_fit, X, y)
        self.refuses("Mix of label", model.partial_fit, self.X, self.y.astype(str))
        self.refuses("mix of bools", model.partial_fit, self.X, self.y > 5)
        self.refuses("damaged", model.fit, sparse.csr_array(([1], [99], [0, 1]), shape=(1, 2)), [1])
        self.refuses("not a number", model.partial_fit, self.X.assign(x="wide"), self.y + 1)
        self.refuses("feature names", model.predict, self.X[["y", "x", "colour"]])
        self.refuses("2D array", model.fit, np.ones(300), self.y)
        self.assertEqual(
            (model.digest_, list(model.classes_), list(model.feature_names_in_)), (before, [2, 7, 10], FEATURES)
        )
        for name, value in [("width", 0), ("variance_ratio", 2), ("min_probability", "high"), ("n_estimators", 5000)]:
            self.refuses(name, Classifier(**{name: value}).fit, self.X, self.y)
        self.refuses("target_width", Regressor(target_width=-1).fit, self.X, self.y)
        with self.assertWarnsRegex(InputWarning, r"X\[0\]: values of an unknown category.*mauve"):
            model.predict(self.X.assign(colour="mauve"))


if __name__ == "__main__":
    unittest.main()
