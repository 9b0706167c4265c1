"""The package among signals, threads, forks and exits. Each case has an interpreter of its own."""

import os
import select
import shutil
import signal
import subprocess
import sys
import textwrap
import time
import unittest
from pathlib import Path

from command_case import BINARY, CommandCase, keeps_attributes, only_drivers_in

PATIENCE = 120  # Seconds. It only tells a hang from an answer.
PRELUDE = """
import os, sys, threading, time
import numpy as np
import equirun, samples
texts = samples.texts()
endless = equirun.LDA(4, tol=0, max_iter=2**31, max_doc_update_iter=2**31)
"""


def program(body):
    return [sys.executable, "-X", "faulthandler", "-u", "-c", PRELUDE + textwrap.dedent(body)]


class ProcessTest(CommandCase):
    def run_program(self, body, env=None):
        done = subprocess.run(
            program(body), env=os.environ | (env or {}), capture_output=True, text=True, timeout=PATIENCE
        )
        errors = [line for line in done.stderr.splitlines() if "DeprecationWarning" not in line]  # Of fork().
        self.assertEqual((done.returncode, errors), (0, []), done.stdout + done.stderr)
        return done.stdout.splitlines()

    def test_ctrl_c_stops_endless_work_and_loses_nothing(self):
        body = """
            paths, words = samples.write_clips("clips")
            small = {"layers": "h16w3", "max_iter": 2, "batch_seconds": 10}
            detector = equirun.WordDetector(**small, n_batches=1).fit(paths, words)
            digest = endless.set_params(max_iter=5).fit(texts).digest_
            rows = np.random.default_rng(1).random((1_000_000, 16), dtype=np.float32)
            os.mkfifo("posts")

            silent = os.open("posts", os.O_RDWR)  # A writer that never writes.
            for work in (
                lambda: endless.set_params(max_iter=2**31).fit(texts),
                lambda: endless.transform(texts),
                lambda: endless.fit("posts"),
                lambda: equirun.BayesianARTMAPClassifier(width=0.01).fit(rows, rows[:, 0] > 0.5),
                lambda: detector.set_params(n_batches=10**6).fit(paths, words),
            ):
                try:
                    print("working")
                    work()
                except KeyboardInterrupt:
                    print("interrupted")
            print(endless.digest_ == digest == equirun.LDA(4, tol=0, max_iter=5).fit(texts).digest_)
        """
        with subprocess.Popen(program(body), stdout=subprocess.PIPE, bufsize=0) as child:
            self.addCleanup(child.kill)

            def expect(line):
                if not select.select([child.stdout], [], [], PATIENCE)[0]:
                    child.kill()
                self.assertEqual(child.stdout.readline().decode(), f"{line}\n")

            for _ in range(5):
                expect("working")
                time.sleep(0.7)
                child.send_signal(signal.SIGINT)
                expect("interrupted")
            expect("True")
        self.assertEqual(child.returncode, 0)

    def test_sigterm_saves_a_checkpoint_as_ctrl_c_does(self):
        body = "endless.set_params(checkpoint='state', checkpoint_seconds=0.1).fit(texts)"
        for sent, status in ((signal.SIGINT, -signal.SIGINT), (signal.SIGTERM, 143)):
            with subprocess.Popen(program(body), stderr=subprocess.PIPE, text=True) as process:
                while not os.path.exists("state") and process.poll() is None:
                    time.sleep(0.01)
                process.send_signal(sent)
                errors = process.communicate(timeout=PATIENCE)[1]
            self.assertEqual(process.returncode, status, errors)
            sweeps = int(errors.split("saved ")[1].split()[0].replace(",", ""))
            digests = self.run_program(f"""
                print(endless.set_params(max_iter={sweeps + 1}).fit(texts).digest_)
                print(endless.set_params(checkpoint="state", resume=True).fit(texts).digest_)
            """)
            self.assertEqual(digests[0], digests[1])
            os.remove("state")

    def test_a_script_that_imports_jupyters_kernel_is_no_notebook(self):
        Path("ipykernel.py").touch()
        lines = self.run_program("""
            import ipykernel
            print(equirun.LDA(4).fit(texts).n_components_)
        """)
        self.assertEqual(lines, ["4"])

    def test_a_device_that_fails_its_probe_is_listed_and_refused(self):
        body = """
            try:
                equirun.scan([1, 2], device="sloppy")
            except equirun.DeviceError as error:
                print(error)
            print(*(each.id for each in equirun.devices() if each.name == "Sloppy"))
        """
        stand_in = Path(BINARY).parents[1] / "lib/fakes/libstand_in_driver.so"
        if not Path("/etc/OpenCL/vendors/pocl.icd").exists():
            self.skipTest("PoCL is not installed")
        env = only_drivers_in("vendors") | {"LD_PRELOAD": str(stand_in), "STAND_INS": "name=Sloppy,fault=fma"}
        shutil.copy("/etc/OpenCL/vendors/pocl.icd", "vendors")
        refusal, listed = self.run_program(body, env)
        self.assertRegex(refusal, 'fails the probe of its arithmetic.* the same bits with math="fast"')
        self.assertEqual(listed, "opencl:0")

    def test_a_terminals_ctrl_c_spares_the_drivers_linker(self):
        # PoCL runs ld, and aborts if that dies. This one gets what a terminal would send it, and then does its job.
        Path("ld").write_text(
            f'#!{sys.executable}\nimport os, sys\nos.kill(os.getpid(), 2)\nopen("linked", "w")\n'
            f"os.execv({shutil.which('ld')!r}, sys.argv)\n"
        )
        Path("ld").chmod(0o755)
        cold = {"EQUIRUN_CACHE_DIR": "", "POCL_CACHE_DIR": os.path.abspath("cache"), "COMPILER_PATH": os.getcwd()}
        self.assertEqual(self.run_program("print(equirun.scan([1, 2], device='cpu'))", cold), ["[1 3]"])
        if not Path("linked").exists():
            self.skipTest("this driver runs no linker")

    def test_a_damaged_file_in_pocls_cache_is_made_again(self):
        # Unlike the command, the package lets PoCL compile a kernel for each size of group, at its launch.
        env = {"EQUIRUN_CACHE_DIR": "", "POCL_CACHE_DIR": os.path.abspath("cache")}
        env["POCL_WORK_GROUP_SPECIALIZATION"] = "1"
        body = "print(equirun.scan([1, 2], device='cpu'))"
        self.assertEqual(self.run_program(body, env), ["[1 3]"])
        libraries = list(Path("cache").rglob("*.so"))
        if not libraries:
            self.skipTest("the CPU's driver is not PoCL")
        for path in libraries:
            whole = path.read_bytes()
            path.write_bytes(whole[:64] + bytes(1000) + whole[1064:] if keeps_attributes(path) else whole[:1000])
        self.assertEqual(self.run_program(body, env), ["[1 3]"])

    def test_a_fork_after_use_names_the_cure_and_one_before_works(self):
        lines = self.run_program("""
            import multiprocessing

            def in_child(work):
                child = os.fork()
                if child == 0:
                    try:
                        work()
                        print("worked")
                    except equirun.DeviceError as error:
                        print(error)
                    sys.exit()  # With all of the interpreter's tidying.
                assert os.waitpid(child, 0)[1] == 0

            in_child(lambda: equirun.LDA(4).fit(texts))
            lda, posts = equirun.LDA(4).fit(texts), equirun.HotTerms().fit(texts)
            posts.hot()
            threading.Thread(target=endless.fit, args=(texts,), daemon=True).start()
            time.sleep(0.3)
            for work in (equirun.devices, posts.hot, lambda: lda.transform(texts), lambda: equirun.sort([2, 1])):
                in_child(work)
            in_child(lambda: lda.set_params(device="reference").transform(texts))
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                print((pool.apply(lda.transform, (texts,)) == lda.transform(texts)).all(), posts.hot().matches)
        """)
        self.assertEqual([lines[0], *lines[5:]], ["worked", "worked", "True 120"])
        for line in lines[1:5]:
            self.assertRegex(line, "forked.*'spawn'")

    def test_child_processes_still_see_every_driver(self):
        # Only the loader that comes with CUDA is known to harm this variable.
        drivers = os.environ.get("OCL_ICD_FILENAMES", "none.so") + ":absent.so"
        body = "equirun.devices(); os.system('echo $OCL_ICD_FILENAMES')"
        self.assertEqual(self.run_program(body, {"OCL_ICD_FILENAMES": drivers}), [drivers])

    def test_threads_work_at_once_and_the_interpreter_exits_among_them(self):
        lines = self.run_program("""
            from concurrent.futures import ThreadPoolExecutor

            rows = np.random.default_rng(1).random((500, 4))
            lda, posts = equirun.LDA(4).fit(texts), equirun.HotTerms().fit(texts)
            works = [
                lambda: equirun.LDA(4, random_state=1).fit(texts).digest_,
                lambda: equirun.BayesianARTMAPClassifier().fit(rows, rows[:, 0] > 0.5).digest_,
                lambda: lda.transform(texts).tobytes(),
                lambda: lda.transform(texts[:7]).tobytes(),
                lambda: posts.hot("apple").digest,
                lambda: posts.hot("cello").digest,
            ]
            alone = [work() for work in works]
            # It never ends, so all that follows shows that it holds neither the GIL nor a lock.
            busy = threading.Thread(target=endless.fit, args=(texts,), daemon=True)
            busy.start()
            with ThreadPoolExecutor(2) as pool:
                print(list(pool.map(lambda work: work(), works * 10)) == alone * 10, busy.is_alive())

            def keep_calling():
                while True:
                    lda.transform(texts)

            threading.Thread(target=keep_calling, daemon=True).start()
            posts.itself, weights = posts, lda.components_  # Device buffers in a cycle, and a view of C++ memory.
        """)
        self.assertEqual(lines, ["True True"])


if __name__ == "__main__":
    unittest.main()
