"""Every flag of a workload's commands has its like in Python, with the same default, and every parameter its flag."""

import inspect
import re
import unittest

from command_case import CommandCase

from equirun import LDA, PLSA, BayesianARTMAPClassifier, BayesianARTMAPRegressor, Context, HotTerms, WordDetector

# What stands for a flag, unless that is a parameter of the same name, of the class or of Context. It is a parameter,
# or a ".method" with perhaps its "(argument)". A key may name the one command that it holds for.
COMMON = {"output": ".save", "report": ".report", "seed": "random_state"}
TOPICS = COMMON | {
    "topics": "n_components",
    "alpha": "doc_topic_prior",
    "beta": "topic_word_prior",
    "tolerance": "tol",
    "max-iterations": "max_iter",
    "iterations": "tol",
    "infer iterations": "max_doc_update_iter",
    "infer holdout": ".perplexity(holdout)",
    "checkpoint-every": "checkpoint_seconds",
    "vocab": ".fit(vocabulary)",
    "doc-topics": ".transform",
    "topic-words": ".components_",
    "ldavis": ".ldavis",
    "topic-images": ".save_topic_images",
    "top": ".top_words(n)",
}
ARTMAP = COMMON | {
    "lambda": "variance_ratio",
    "pmin": "min_probability",
    "ensemble": "n_estimators",
    "task": ".fit",  # Each class has one.
    "scale-from": ".fit(scale_from)",
    "update target": ".partial_fit(target)",
    "predict target": ".evaluate(target)",
    "test": ".evaluate",
    "predictions": ".evaluate(predictions)",
}
TERMS = COMMON | {
    "seed": ".fit",  # Nothing is random, so the command ignores it.
    "from": ".hot(start)",
    "to": ".hot(end)",
    "min-share": ".hot(min_share)",
    **{name: f".hot({name})" for name in ("query", "where", "top", "rank", "phrases", "examples", "method")},
}
SPEECH = COMMON | {
    "batches": "n_batches",
    "iterations": "max_iter",
    "validation": "validation_fraction",
    "no-augment": "augment",
    "test": ".metrics",
    "predictions": ".save_predictions",
    "threshold": ".detect(threshold)",
    "labels": ".detect(labels)",
}
FAMILIES = [
    ("lda", "fit update infer", [LDA], TOPICS),
    ("plsa", "fit update infer", [PLSA], TOPICS),
    ("artmap", "fit update predict", [BayesianARTMAPClassifier, BayesianARTMAPRegressor], ARTMAP),
    ("terms", "index update hot", [HotTerms], TERMS),
    ("speech", "fit predict detect", [WordDetector], SPEECH),
]
FOR_A_TERMINAL = {"help", "json", "quiet"}
# Of arrays in memory, and ARTMAP's name for the file that `--save-every` writes.
PYTHONS_OWN = {WordDetector: {"sample_rate"}, BayesianARTMAPClassifier: {"checkpoint"}}


def parameters_of(*callables):
    return {name: each.default for one in callables for name, each in inspect.signature(one).parameters.items()}


def as_value(text):
    try:
        return float(text)
    except ValueError:
        return text


class OptionsTest(CommandCase):
    def flags_of(self, family, command):
        """Each flag, with its default if the help gives a plain one."""
        text = re.sub(r"\n {8,}", " ", self.run_command(family, command, "--help")[0])
        found = re.findall(r"^  (?:-\w,)?--([a-z-]+)(.*)$", text, re.MULTILINE)
        return {flag: re.findall(r"\(default: ([\w.-]+)\)$", rest) for flag, rest in found}

    def test_the_command_and_python_have_the_same_options(self):
        for family, commands, classes, names in FAMILIES:
            parameters, used = parameters_of(Context, *classes), {"n_jobs", "progress"}
            for command in commands.split():
                flags = self.flags_of(family, command)
                self.assertGreater(len(flags), 15)
                for flag in set(flags) - FOR_A_TERMINAL:
                    name = names.get(f"{command} {flag}", names.get(flag, flag.replace("-", "_")))
                    with self.subTest(f"{family} {command} --{flag}"):
                        if name.startswith("."):
                            method, *argument = re.findall(r"\w+", name)
                            found = getattr(classes[0], method)
                            defaults = [parameters_of(found)[each] for each in argument]
                        else:
                            defaults = [parameters[name]]
                            used.add(name)
                        if flags[flag] and defaults and defaults[0] is not None and flag != "holdout":
                            self.assertEqual(defaults[0], as_value(flags[flag][0]))
            self.assertEqual(set(parameters) - used, PYTHONS_OWN.get(classes[0], set()), family)

    def test_help_describes_each_parameter(self):
        for cls in (Context, *(cls for family in FAMILIES for cls in family[2])):
            described = {
                name for line in re.findall(r"^ *([\w, ]+) :", cls.__doc__, re.MULTILINE) for name in line.split(", ")
            }
            self.assertEqual(set(parameters_of(cls)) - described, set(), cls)


if __name__ == "__main__":
    unittest.main()
