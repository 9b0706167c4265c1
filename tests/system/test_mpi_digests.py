"""Work that the ranks of an MPI job share."""

import json
import subprocess
from pathlib import Path

from same_digests import SameDigests
from team_case import (
    LDA,
    LIBRARIES,
    SPEECH,
    THREE_DEVICES,
    TeamCase,
    mpi_main,
    on_ranks,
    write_clips,
    write_corpus,
    write_table,
)


class Digests(SameDigests, TeamCase):
    report_on = TeamCase.report_on_ranks


class Ranks(TeamCase):
    def setUp(self):
        super().setUp()
        write_corpus()

    def test_ranks_take_devices_by_their_place_on_the_host(self):
        listed = self.pocl_devices()
        for count, some, expected in [(2, 3, [(0, 0), (0, 2), (1, 1)]), (3, 2, [(0, 0), (1, 1), (2, 0)])]:
            devices = f"--device={','.join(listed[:some])}"
            report = self.report_on_ranks(count, *LDA, devices, "--split=even", env=THREE_DEVICES)
            self.assertEqual([(each["rank"], listed.index(each["id"])) for each in report["devices"]], expected)
            self.assertEqual(report["digest"], self.report(*LDA)["digest"])

    def test_measured_speeds_leave_the_digest_alone_whoever_stays_idle(self):
        write_table()
        write_clips()
        self.run_command("terms", "index", "corpus.txt", "-o", "posts.index")
        for work in (
            [*LDA, "--checkpoint=saved", "--json"],
            ["terms", "hot", "posts.index", "--phrases", "--json"],
            ["artmap", "fit", "table.csv", "--target=x", "--folds=2", "--json"],
            [*SPEECH, "--batches=1", "--test=clips", "--json"],
        ):
            alone = json.loads(self.run_command(*work)[0])
            report = json.loads(self.launch(*on_ranks(1, *work, "--shape=gpu"), ":", *on_ranks(2, *work))[0])
            self.assertEqual(
                [report[key] for key in alone if "digest" in key], [alone[key] for key in alone if "digest" in key]
            )
            self.assertAlmostEqual(sum(device["share"] for device in report["devices"]), 1)
            self.assertTrue(all(0 < device["speed"] <= 1 for device in report["devices"]))

    def test_a_rank_holds_its_share_of_the_corpus(self):
        row = "48 " + " ".join(f"{word}:1" for word in range(48)) + "\n"
        Path("counts.ldac").write_text(row * 20_000)
        fit = ["lda", "fit", "counts.ldac", "--topics=3", "--iterations=1", "--split=even"]
        whole = self.report(*fit, "--device=cpu")["devices"][0]["peak_memory_bytes"]
        for device in self.report_on_ranks(4, *fit)["devices"]:
            self.assertAlmostEqual(
                device["peak_memory_bytes"] / whole, 1 / 4, delta=0.02
            )  # Some buffers have a fixed size.

    def test_an_installed_command_runs_alone_and_finds_its_plugin(self):
        subprocess.check_output(["cmake", "--install", LIBRARIES.parent, "--prefix", Path("prefix").resolve()])
        installed, digest = ["prefix/bin/equirun", *LDA], self.report(*LDA)["digest"]
        self.assertIn(digest, self.launch(*installed, launcher=[])[0])
        report = json.loads(self.launch("-n", "2", *installed, "--json")[0])
        self.assertEqual((report["ranks"], report["digest"]), (2, digest))

    def test_only_rank_0_prints_and_writes(self):
        for rank in "01":
            Path(rank).mkdir()
            Path(rank, "corpus.txt").write_bytes(Path("corpus.txt").read_bytes())
        for work, once, written in [
            ([*LDA, "--max-iterations=2", "-o", "model", "--checkpoint=saved", "--trace=t.json"], "Digest", 3),
            (["terms", "index", "corpus.txt", "-o", "posts.index"], "Digest", 4),
        ]:
            output, errors = self.launch("-wdir", "0", *on_ranks(1, *work), ":", "-wdir", "1", *on_ranks(1, *work))
            self.assertEqual(output.count(once), 1)
            self.assertEqual(errors.count("not converged"), int(work[0] == "lda"))
            self.assertEqual([len(list(Path(rank).iterdir())) for rank in "01"], [1 + written, 1])
        self.assertEqual({event["pid"] for event in json.loads(Path("0/t.json").read_text())["traceEvents"]}, {1, 2})


if __name__ == "__main__":
    mpi_main("workloads on several ranks")
