"""LDA and PLSA in Python, against the command, scikit-learn, gensim and pyLDAvis."""

import gzip
import html
import io
import json
import pickle
import unittest
import warnings
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import pyLDAvis
import pyLDAvis.lda_model
import samples
from gensim.corpora import Dictionary, MmCorpus
from python_case import DATA, STORED, PythonCase, assert_equal, every_device, needs_data, repickled
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, DataConversionWarning, NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import equirun
from equirun import LDA, PLSA, Context

TEXTS = samples.texts()
TOKENS = [text.split()[1:] for text in TEXTS]
TODAY = [f"{text} banana" for text in samples.texts(12, seed=2)]
FIT = ["fit", "news.txt", "--topics=4"]


class TopicsTest(PythonCase):
    def setUp(self):
        super().setUp()
        samples.write_lines("news.txt", TEXTS)
        samples.write_lines("today.txt", TODAY)
        self.vectorizer = CountVectorizer(stop_words=["the"])
        self.counts = self.vectorizer.fit_transform(TEXTS)

    def test_the_fits_own_shares_are_the_commands_and_stay_out_of_a_pickle(self):
        for topics in (4, 330):
            self.report("lda", "fit", "news.txt", f"--topics={topics}", "--iterations=5", "--doc-topics=shares.csv")
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".*cannot fill")
                lda = LDA(topics, tol=0, max_iter=5).fit(TEXTS)
            assert_equal(lda.doc_topic_, np.loadtxt("shares.csv", np.float32, delimiter=",", skiprows=1)[:, 1:])
            assert_equal(lda.transform(TEXTS[:1]), lda.transform(TEXTS)[:1])
        self.assertFalse(hasattr(repickled(lda), "doc_topic_"))

    def test_scikit_learns_checks_all_pass(self):
        self.assert_passes_checks(LDA(3))
        self.assert_passes_checks(PLSA(3))

    def test_every_form_of_input_gives_the_commands_digest(self):
        expected = self.report("lda", *FIT)["digest"]
        names = list(self.vectorizer.get_feature_names_out())
        dictionary = Dictionary([names])
        bags = [dictionary.doc2bow(tokens) for tokens in TOKENS]
        MmCorpus.serialize("news.mm", bags)
        halves = sparse.coo_array(self.counts)
        split = sparse.csr_array(  # Each count is given as a 1 and the rest, and some are explicit zeros.
            (np.c_[halves.data - 1, np.ones_like(halves.data)].ravel(), halves.col.repeat(2), 2 * self.counts.indptr)
        )
        forms = {
            "strings": (TEXTS, None),
            "a generator of strings": (iter(TEXTS), None),
            "an array of strings": (np.array(TEXTS), None),
            "a series": (pd.Series(TEXTS, index=range(500, 380, -1)), None),
            "a frame of strings": (pd.DataFrame({"text": TEXTS}), None),
            "a path": (Path("news.txt"), None),
            "tokens": (TOKENS, None),
            "a series of tokens": (pd.Series(TOKENS), None),
            "a sparse matrix": (self.counts, self.vectorizer.vocabulary_),
            "sorted rows of floats": (self.counts.sorted_indices().astype(np.float32), names),
            "small integers": (self.counts.astype(np.uint8), names),
            "sparse columns": (sparse.csc_array(self.counts), names),
            "repeated entries": (split, names),
            "floats in Fortran order": (np.asfortranarray(self.counts.toarray(), dtype=np.float16), names),
            "nested lists": (self.counts.toarray().tolist(), names),
            "a frame of counts": (pd.DataFrame(self.counts.toarray(), columns=names), None),
            "gensim's lists": (bags, dictionary),
            "gensim's stream": (MmCorpus("news.mm"), dictionary),
            "a file of counts": ("news.mm", names),
        }
        for form, (X, vocabulary) in forms.items():
            with self.subTest(form):
                lda = LDA(4).fit(X, vocabulary=vocabulary)
                self.assertEqual((lda.digest_, list(lda.words_)), (expected, names))
        self.assertEqual(split.nnz, 2 * self.counts.nnz, "the caller's matrix was changed")

    def test_one_flaw_anywhere_in_a_sorted_matrix_is_noticed(self):
        empty = sparse.csr_array((2, 32), dtype=int)
        counts = sparse.csr_array(sparse.vstack([empty, *[self.counts] * 130, empty])).sorted_indices()
        lda = LDA(4, tol=0, max_iter=2)
        for at in (0, 8191, 8192, counts.nnz - 2):
            zero, repeat, outside = counts.copy(), counts.copy(), counts.copy()
            zero.data[at], repeat.indices[at], outside.indices[at] = 0, counts.indices[at + 1], 32
            for flawed in (zero, repeat):
                self.assertEqual(lda.fit(flawed).digest_, lda.fit(flawed.toarray()).digest_)
            self.refuses("damaged", lda.fit, outside)
        self.assertGreater(counts.nnz, 2**17)  # Enough for two threads.

    def test_every_device_has_the_same_bits_and_the_reference_is_near(self):
        fits = [LDA(4, device=device).fit(TEXTS) for device in every_device()] + [LDA(4, n_jobs=1).fit(TEXTS)]
        self.assertEqual(len({lda.digest_ for lda in fits}), 1)
        self.assertEqual(len({lda.transform(TODAY).tobytes() for lda in fits}), 1)
        reference = LDA(4, device="reference").fit(TEXTS)
        np.testing.assert_allclose(reference.components_, fits[0].components_, rtol=1e-3)
        self.assertEqual(sorted(map(sorted, fits[0].top_words(8))), sorted(map(sorted, samples.THEMES)))

    def test_each_parameter_is_its_flag(self):
        samples.write_lines("stop.txt", ["Apple", "oboe"])
        samples.write_lines("seeds.txt", ["rugby wales", "Cello"])
        cases = [
            (LDA(4, doc_topic_prior=0.5, topic_word_prior=0.02, random_state=7), "--alpha=0.5 --beta=0.02 --seed=7"),
            (LDA(4, doc_topic_prior="auto", topic_word_prior="auto"), "--alpha=auto --beta=auto"),
            (LDA(4, method="cvb0", max_iter=3, tol=0), "--method=cvb0 --iterations=3"),
            (LDA(4, stop_words=["Apple", "oboe"], max_df=1.0), "--stop-words=stop.txt --max-df=1"),
            (LDA(4, stop_words=None, max_df=1.0), "--stop-words=none --max-df=1"),
            (LDA(4, extra_stop_words=Path("stop.txt"), min_df=31), "--extra-stop-words=stop.txt --min-df=31"),
            (LDA(4, seed_words=[["rugby", "wales"], ["Cello"]]), "--seed-words=seeds.txt"),
            (PLSA(4), ""),
            (PLSA(4, tol=0, max_iter=7), "--iterations=7"),
        ]
        digests = {LDA(4).fit(TEXTS).digest_}
        for estimator, flags in cases:
            with self.subTest(flags):
                digests.add(estimator.fit(TEXTS).digest_)
                workload = type(estimator).__name__.lower()
                self.assertEqual(estimator.digest_, self.report(workload, *FIT, *flags.split())["digest"])
        self.assertEqual(len(digests), len(cases) + 1)
        patient = LDA(9, tol=1e-7).fit(TEXTS).n_iter_
        self.assertEqual(patient, self.report("lda", "fit", "news.txt", "--topics=9", "--tolerance=1e-7")["iterations"])
        self.assertGreater(patient, LDA(9).fit(TEXTS).n_iter_)
        self.assertIn("injuri", LDA(4, stem="english").fit(TEXTS).words_)
        joined = LDA(2, phrases=True, max_df=1.0).fit([f"{text}, in New York" for text in TEXTS])
        self.assertIn("new_york", joined.words_)

    def test_model_files_are_the_commands_both_ways(self):
        self.run_command("lda", *FIT, "-o", "theirs")
        LDA(4).fit(TEXTS).save("ours")
        self.assertEqual(Path("ours").read_bytes(), Path("theirs").read_bytes())

        lda = LDA.load("theirs", n_jobs=1)
        self.assertEqual((lda.n_components, lda.n_jobs, clone(lda).fit(TEXTS).digest_), (4, 1, lda.digest_))
        inferred = self.report("lda", "infer", "ours", "today.txt", "--doc-topics=today.csv")
        assert_equal(lda.transform(TODAY), pd.read_csv("today.csv").iloc[:, 1:].to_numpy(np.float32))
        self.assertEqual(lda.perplexity(TODAY, holdout=0), inferred["training_perplexity"])
        withheld = self.report("lda", "infer", "ours", "today.txt", "--holdout=0.1")["perplexity"]
        self.assertEqual(lda.score(TODAY), -np.log(withheld))

        before = lda.components_
        self.run_command("lda", "update", "ours", "today.txt", "-o", "theirs")
        lda.partial_fit(TODAY).save("ours")
        self.assertEqual(Path("ours").read_bytes(), Path("theirs").read_bytes())
        self.assertEqual((before.shape, lda.components_.shape, lda.words_[-1]), ((4, 32), (4, 33), "banana"))
        assert_equal(before, LDA(4).fit(TEXTS).components_)  # It outlived its model.
        self.refuses("read-only", before.fill, 0)
        self.refuses("open it with LDA.load", PLSA.load, "ours")
        self.refuses("news.txt", LDA.load, "news.txt")
        self.refuses("absent", LDA.load, "absent", error=FileNotFoundError)

    def test_tokens_and_vocabularies_match_by_name(self):
        lda = LDA(4).fit(TEXTS)
        tokens = [text.split()[1:] for text in TODAY]
        assert_equal(lda.transform(tokens), lda.transform(TODAY))
        dictionary = Dictionary(tokens)
        bags = [dictionary.doc2bow(each) for each in tokens]
        assert_equal(lda.transform(bags, vocabulary=pd.Series(dict(dictionary))[::-1]), lda.transform(TODAY))
        self.refuses("give the vocabulary", lda.transform, bags)
        vectorizer = CountVectorizer(stop_words=["the"])
        frame = pd.DataFrame(vectorizer.fit_transform(TODAY).toarray(), columns=vectorizer.get_feature_names_out())
        frame = frame.iloc[:, ::-1]
        assert_equal(lda.transform(frame), lda.transform(TODAY))
        expected = repickled(lda).partial_fit(TODAY).digest_
        self.assertEqual(repickled(lda).partial_fit(frame).digest_, expected)
        self.assertEqual(repickled(lda).partial_fit(tokens).digest_, expected)
        self.assertEqual(lda.partial_fit(bags, vocabulary=dictionary).digest_, expected)

    def test_streams_unknown_ids_and_seeds_with_spaces(self):
        assert_equal(LDA(4).fit_transform(iter(TEXTS)), LDA(4).fit(TEXTS).transform(TEXTS))
        lda = LDA(4).fit(self.counts)
        self.assertEqual(list(lda.words_), [str(word) for word in range(32)])
        assert_equal(lda.transform([[(3, 2), (99, 1)]]), lda.transform([[(3, 2)]]))
        tokens = [[word.replace("cello", "double bass") for word in each] for each in TOKENS]
        self.assertIn("double bass", LDA(4, seed_words=[[], ["double bass"]]).fit(tokens).top_words(8)[1])

    def test_a_document_without_known_words_gets_the_prior(self):
        lda = LDA(4).fit(TEXTS)
        assert_equal(lda.transform(["", "zebra", TEXTS[0]])[:2], np.full((2, 4), 0.25))
        for X in (["zebra"], ["the"], [""], [["zebra"]], [[]], np.zeros((1, 32))):
            with self.subTest(X=X), self.assertWarnsRegex(equirun.InputWarning, "no word that the model knows"):
                assert_equal(lda.transform(X), np.full((1, 4), 0.25))

    def test_pickles_keep_the_bits_and_old_ones_open(self):
        lda = LDA(4, stop_words=["the"]).fit(TEXTS)
        assert_equal(repickled(lda).transform(TODAY), lda.transform(TODAY))
        self.assertEqual(repickled(LDA(7)).get_params(), LDA(7).get_params())
        old = pickle.loads((STORED / "python_estimators_v1.pickle").read_bytes())
        self.assertEqual([model.digest_ for model, _ in old.values()], [digest for _, digest in old.values()])
        self.assertEqual(old["LDA"][0].transform(["apple pear"]).argmax(), old["LDA"][0].transform(["plum"]).argmax())
        self.assertEqual(list(old["BayesianARTMAPClassifier"][0].predict([[0.0], [9.0]])), ["low", "high"])
        self.assertEqual(old["BayesianARTMAPRegressor"][0].predict([[0.0]]).shape, (1,))
        self.assertEqual(old["HotTerms"][0].hot("apple").matches, 1)

    def test_pipelines_and_a_search_in_two_processes(self):
        themes = [index % 4 for index in range(len(TEXTS))]
        pipeline = make_pipeline(CountVectorizer(), LDA(), LogisticRegression())
        search = GridSearchCV(pipeline, {"lda__n_components": [1, 4]}, cv=2, n_jobs=2, error_score="raise")
        self.assertEqual(search.fit(TEXTS, themes).best_score_, 1)
        for estimator in (LDA(), PLSA(tol=0, max_iter=10)):
            search = GridSearchCV(estimator, {"n_components": [1, 4]}, cv=2, n_jobs=2, error_score="raise")
            self.assertEqual(search.fit(TEXTS).best_params_, {"n_components": 4})
        frame = LDA(2).set_output(transform="pandas").fit_transform(pd.Series(TEXTS, index=range(5, 125)))
        self.assertEqual((list(frame.columns), frame.index[0]), (["lda0", "lda1"], 5))

    def test_pyldavis_opens_a_model_of_counts_or_of_strings(self):
        lda = LDA(4).fit(self.counts)
        theirs = pyLDAvis.lda_model.prepare(
            lda, self.counts, self.vectorizer, n_jobs=1, mds=lambda topics: pyLDAvis.js_PCoA(topics).real
        )
        ours = pyLDAvis.prepare(**LDA(4).fit(TEXTS).ldavis(TEXTS), n_jobs=1)
        for view in (theirs, ours):
            np.testing.assert_allclose(view.topic_coordinates["Freq"], 25, atol=2)
            self.assertIn("violin", pyLDAvis.prepared_data_to_html(view))

    def test_fractions_and_early_stops_get_a_warning_at_the_callers_line(self):
        with self.assertWarnsRegex(DataConversionWarning, "rounded") as caught:
            lda = LDA(4).fit(self.counts.toarray() * 1.01)
        self.assertEqual((lda.digest_, caught.filename), (LDA(4).fit(self.counts).digest_, __file__))
        with self.assertWarnsRegex(ConvergenceWarning, "max_iter"):
            self.assertEqual(LDA(4, max_iter=2).fit(TEXTS).n_iter_, 2)

    def test_bad_input_is_refused_and_the_model_stays(self):
        lda = LDA(4).fit(self.counts)
        before = lda.transform(self.counts)
        damaged = self.counts.copy()
        damaged.indices[damaged.indptr[1] - 1] = 10**6
        for part, X in [
            ("Negative", [[1, -1]]),
            ("Negative", sparse.csr_array([[1, -1]])),
            ("limit", sparse.csr_array([[1, 2**32]])),
            ("Negative", [[(0, -1)]]),
            ("NaN", sparse.csr_array([[1, np.nan]])),
            ("NaN", [[(0, float("nan"))]]),
            ("infinity", [[1, np.inf]]),
            ("limit", [[1, 2**32]]),
            ("2D array", np.ones(5)),
            ("dim 3", np.ones((2, 2, 2))),
            ("inhomogeneous", [[1, 2], [3]]),
            ("0 sample", np.ones((0, 3))),
            ("empty", np.zeros((3, 3))),
            ("Expected 2D", []),
            ("damaged", damaged),
            ("damaged", sparse.csr_array((np.ones(3), [0, 1, 2], [0, 300, 2, 3]), shape=(3, 3))),
            ("masked", np.ma.masked_equal([[1, 9]], 9)),
            ("X[0] must be a string, not <NA>", [pd.NA, "a text"]),
            ("holds a dict", [{"word": 1}]),
            ("X[1] must be a string, not nan", pd.Series(["a text", None], dtype="str")),
            ("X[0] must be a string, not None", [None, "a text"]),
            ("X[1] has half of a surrogate", ["a text", "\ud800"]),
            ("X[1] must be a list of strings", [["one"], "two"]),
            ("X[1] is not a list of (word id, count)", [[(0, 1)], [(0.5, 1)]]),
            ("word id -1", [[(-1, 1)]]),
            ("line break", [["two\nlines"]]),
            ("decode", [b"bytes"]),
            ("give text_column", pd.DataFrame({"year": [1, 2], "text": ["one", "two"]})),
            ("stop_words=None", ["the of and"]),
            ("put a single text in a list", "one whole text"),
        ]:
            self.refuses(part, lda.fit, X)
        self.refuses("3 words, and X has 32", lda.fit, self.counts, vocabulary=["a", "b", "c"])
        self.refuses("does not apply to strings", lda.fit, TEXTS, vocabulary=["a"])
        self.refuses("3 features", lda.transform, np.ones((2, 3)))
        self.refuses("word id 2", lda.fit, [[(2, 1)]], vocabulary=["a", "b"])
        for part, vocabulary in (("set", {"a", "b"}), ("more than once", ["a", "a"]), ("empty", []), ("ids", {3: "a"})):
            self.refuses(part, lda.fit, [[1, 2]], vocabulary=vocabulary)
        self.refuses("no word that the model knows", lda.score, np.zeros((1, 32)))
        self.refuses("cannot change n_components", repickled(lda).set_params(n_components=5).partial_fit, self.counts)
        self.refuses("absent", lda.save, "absent/model", error=FileNotFoundError)
        self.refuses("no names", lda.transform, TEXTS)
        self.refuses("no names", lda.transform, TOKENS)
        assert_equal(lda.transform(self.counts), before)

        for name, value in [
            ("n_components", 0),
            ("n_components", 2.5),
            ("doc_topic_prior", -1),
            ("doc_topic_prior", "symmetric"),
            ("topic_word_prior", float("nan")),
            ("tol", 2),
            ("method", "gibbs"),
            ("min_df", 0.1),
            ("max_df", 1),
            ("max_df", 1.5),
            ("stop_words", iter(["the"])),
            ("seed_words", [["zebra"]]),
            ("seed_words", "seeds.txt"),
            ("stop_words", "english"),
            ("stem", "klingon"),
            ("random_state", -1),
            ("n_jobs", 0),
        ]:
            self.refuses(name, LDA(**{name: value}).fit, TEXTS)
        self.refuses("min_df does not apply to counts", LDA(min_df=3).fit, self.counts)
        self.refuses("opencl:99", LDA(device="opencl:99").fit, TEXTS, error=equirun.DeviceError)
        self.refuses("not fitted", LDA().transform, TEXTS, error=NotFittedError)
        self.refuses("not fitted", LDA().save, "model", error=NotFittedError)

    def test_a_loaded_model_keeps_the_alpha_that_it_learnt(self):
        self.run_command("lda", *FIT, "--alpha=auto", "-o", "model")
        expected = self.report("lda", "update", "model", "today.txt", "-o", "updated")
        self.assertEqual(LDA.load("model").partial_fit(TODAY).digest_, expected["digest"])

    def test_annealing_and_unfilled_topics_are_the_commands(self):
        expected = self.report("lda", *FIT, "--anneal=5", "--alpha=1000")
        with self.assertWarnsRegex(UserWarning, "fills only"):
            lda = LDA(4, anneal=5, doc_topic_prior=1000).fit(TEXTS)
        self.assertEqual(lda.digest_, expected["digest"])
        self.assertEqual(list(lda.filled_), [topic["filled"] for topic in expected["topics"]])

    def test_a_list_of_topics_is_compared_as_the_command_does(self):
        for choose in ("perplexity", "coherence"):
            lda = repickled(LDA([2, 4, 6], choose=choose).fit(TEXTS))
            expected = self.report("lda", "fit", "news.txt", "--topics=2,4,6", f"--choose={choose}")
            self.assertEqual((lda.digest_, lda.n_components_), (expected["digest"], len(expected["topics"])))
            self.assertEqual(
                [(each["n_components"], each["perplexity"]) for each in lda.compared_],
                [(each["topics"], each["perplexity"]) for each in expected["compared"]],
            )
        self.assertEqual(lda.partial_fit(TODAY).compared_, [])
        self.refuses("n_components has 2 twice", LDA([2, 2]).fit, TEXTS)

    def test_a_table_in_another_encoding_is_read_by_its_parameters(self):
        rows = "".join(f"p{number};{text} café\n" for number, text in enumerate(TEXTS))
        Path("posts.csv").write_text(f"id;body\n{rows}", encoding="cp1252")
        lda = LDA(4, encoding="windows-1252", text_column="body", id_column=1, max_df=1.0)
        flags = "--encoding=windows-1252", "--text-column=body", "--id-column=1", "--max-df=1"
        self.assertEqual(lda.fit("posts.csv").digest_, self.report("lda", "fit", "posts.csv", FIT[2], *flags)["digest"])
        self.assertIn("café", lda.words_)
        assert_equal(lda.transform("posts.csv"), lda.transform([f"{text} café" for text in TEXTS]))
        frame = pd.read_csv("posts.csv", sep=";", encoding="cp1252")
        self.assertEqual(LDA(4, text_column="body", max_df=1.0).fit(frame).digest_, lda.digest_)
        self.refuses("no column 'text'", LDA(text_column="text").fit, frame)
        self.refuses('text_column, or give format="lines"', LDA(encoding="windows-1252").fit, "posts.csv")

    def test_the_report_is_a_file_and_shows_in_a_notebook(self):
        texts = [f"{text} </script>" for text in TEXTS]
        lda = LDA(4).fit(texts)
        report = lda.report(texts)
        report.save("news.html")
        self.assertEqual(Path("news.html").read_text(), report.html)
        self.assertIn(lda.digest_, report.html)
        self.assertIn(TEXTS[0].split()[-1], report.html)
        self.assertEqual(html.unescape(report._repr_html_().split('srcdoc="')[1].split('"')[0]), report.html)
        self.assertEqual(repickled(lda).report(texts), report)
        lda.save("news.model")
        self.assertIn(lda.digest_, LDA.load("news.model").report("news.txt").html)
        self.assertEqual(lda.summary(), self.run_command("show", "news.model")[0])

    def test_a_checkpoint_resumes_to_the_commands_bits(self):
        LDA(4, max_iter=5, tol=0, checkpoint="state").fit(TEXTS)
        resumed = self.report("lda", *FIT, "--iterations=9", "--checkpoint=state", "--resume")
        self.assertEqual(resumed["resumed_after"], 5)
        lda = LDA(4, max_iter=12, tol=0, checkpoint=Path("state"), resume=True).fit("news.txt")
        self.assertEqual(lda.digest_, self.report("lda", *FIT, "--iterations=12")["digest"])
        self.refuses("its random_state is 0", lda.set_params(random_state=1).fit, TEXTS)

    def test_no_output_replaces_an_input(self):
        samples.write_lines("stop.txt", ["the"])
        Path("folder").mkdir()
        for number, text in enumerate(TEXTS):
            Path(f"folder/{number}.txt").write_text(text)
        self.refuses("named twice", LDA(checkpoint="news.txt").fit, "news.txt")
        self.refuses("named twice", LDA(extra_stop_words=Path("stop.txt"), checkpoint="stop.txt").fit, TEXTS)
        self.refuses("named twice", LDA(device=Context(trace="news.txt")).fit, "news.txt")
        self.refuses("of the input folder", LDA(checkpoint="folder/1.txt").fit, "folder")
        lda = LDA(4, extra_stop_words=Path("stop.txt")).fit("news.txt")
        for save in (lda.save, lda.save_topic_images, lda.report(TEXTS).save):
            self.refuses("is an input", save, "./news.txt")
            self.refuses("is an input", save, Path("stop.txt"))
        self.refuses("is an input", lda.report("folder/1.txt").save, "folder/1.txt")
        self.assertEqual(Path("folder/1.txt").read_text(), TEXTS[1])
        self.assertEqual(Path("stop.txt").read_text().split(), ["the"])
        self.assertEqual(Path("news.txt").read_text().splitlines(), TEXTS)
        LDA(4, checkpoint="folder/1.txt", exclude=["1.txt"]).fit("folder")

    def test_new_words_pass_the_filters_and_advice_works_as_typed(self):
        lda = LDA(4).fit(TEXTS)
        self.assertNotIn("banana", repickled(lda).set_params(extra_stop_words=["banana"]).partial_fit(TODAY).words_)
        self.assertIn("banana", lda.partial_fit(TODAY).words_)
        self.refuses("try min_df=1 and max_df=1.0", LDA(min_df=10**6).fit, TEXTS)
        self.refuses("stop_words=None", LDA().fit, ["the and of"])

    def test_a_context_says_where_and_how(self):
        usual = LDA(4).fit(TEXTS).digest_
        context = Context(shape="gpu", threads=1, host_memory="1G", device_memory=2**28, scratch=".", trace="t.json")
        self.assertEqual(clone(LDA(4, device=context)).fit(TEXTS).digest_, usual)
        self.assertTrue(json.loads(Path("t.json").read_text())["traceEvents"])
        with redirect_stdout(io.StringIO()) as output:
            LDA(4, device=Context(profile=True)).fit(TEXTS)
        self.assertIn("topic_update", output.getvalue())
        self.refuses("but host_memory is", LDA(4, device=Context(host_memory=1000)).fit, TEXTS)
        self.refuses("device_memory is", LDA(4, device=Context(device_memory="1K")).fit, TEXTS)
        self.refuses("math takes exact|fast", LDA(4, device=Context(math="rough")).fit, TEXTS)

    def test_a_progress_bar_is_drawn_on_request_and_erased(self):
        class Enough(Exception):
            pass

        class Screen(io.StringIO):
            def write(self, text):
                super().write(text)
                if "left" in text:
                    raise Enough

        with redirect_stderr(Screen()) as screen, self.assertRaises(Enough):
            LDA(4, tol=0, max_iter=2**31, device=Context(progress=True)).fit(TEXTS)
        self.assertRegex(screen.getvalue(), r"^\r\[ +\] sweep \d+ of 2147483648, .* left\x1b\[K\r\x1b\[K$")

    @needs_data
    def test_kos_as_a_matrix_has_the_commands_digest(self):
        path = DATA / "topics/docword.kos.txt.gz"
        with gzip.open(path) as file:
            documents, words, counts = np.loadtxt(file, skiprows=3, dtype=np.int64).T
        lda = LDA(16, max_iter=20, tol=0).fit(sparse.coo_array((counts, (documents - 1, words - 1))))
        self.assertEqual(lda.digest_, self.report("lda", "fit", path, "--topics=16", "--iterations=20")["digest"])


if __name__ == "__main__":
    unittest.main()
