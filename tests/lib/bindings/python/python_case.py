"""What the package's tests share. Their first argument is the command, which they hold the package against."""

import os
import pickle
import unittest
import warnings
from pathlib import Path

import numpy as np
from command_case import CommandCase
from sklearn.utils.estimator_checks import check_estimator

import equirun

STORED = Path(__file__).resolve().parents[3] / "stored"
DATA = Path(os.environ["EQUIRUN_DATA"]).resolve() if os.environ.get("EQUIRUN_DATA") else None
needs_data = unittest.skipUnless(DATA, "EQUIRUN_DATA is not set")
assert_equal = np.testing.assert_array_equal


def every_device():
    """A CPU comes in both shapes."""
    found = equirun.devices()
    assert found, "there is no device"
    return [each.id for each in found] + [f"{each.id}/gpu" for each in found if each.type == "cpu"]


def repickled(estimator):
    return pickle.loads(pickle.dumps(estimator))


class PythonCase(CommandCase):
    """A warning that a test does not expect fails it."""

    def setUp(self):
        super().setUp()
        caught = warnings.catch_warnings()
        caught.__enter__()
        self.addCleanup(caught.__exit__, None, None, None)
        warnings.simplefilter("error", UserWarning)

    def refuses(self, part, call, *arguments, error=ValueError, **options):
        with self.subTest(part=part), self.assertRaises(error) as raised:
            call(*arguments, **options)
        if hasattr(raised, "exception"):
            self.assertIn(part, str(raised.exception))
            self.assertNotRegex(str(raised.exception), r"\s--[a-z]|^--", "it speaks of the command's flags")

    def assert_passes_checks(self, estimator):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            results = check_estimator(estimator, on_fail=None)
        self.assertGreater(len(results), 40)
        self.assertEqual(
            [(each["check_name"], each["exception"]) for each in results if each["status"] != "passed"], []
        )
