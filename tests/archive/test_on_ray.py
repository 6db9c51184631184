"""The real command, on real Ray, with real processes that die."""

import os
import random
import signal
import subprocess
import sys

import pytest

from benchmarks import faults
from framegrep.archive import Archive
from tests.drawing import Line, draw_video
from tests.terminal import as_in_a_terminal

LINES = [
    Line("Channel Nine", at=(20, 10)),
    Line("Harbour closed", 1, 4, (20, 100)),
    Line("Ferry sails again", 5, 9, (20, 100)),
    Line("Gate 12 is open", 12, 14, (20, 100)),
    Line("Gate 13 is open", 14, 17, (20, 100)),
]
OPTIONS = ("--shard-seconds", "7", "--workers", "2")


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    for name in ("news.mp4", "news.ts"):
        os.utime(draw_video(folder / name, LINES, 20, size=(288, 160)), (0, 0))
    return folder


@pytest.fixture(scope="module")
def calm(videos, cli, tmp_path_factory):
    """An undisturbed run, from a folder whose own modules have the names of ours."""
    folder = tmp_path_factory.mktemp("calm")
    for name in ("pipeline.py", "jobs.py", "indexer.py"):
        (folder / name).write_text("raise SystemExit('the wrong module was imported')")
    assert "Read 2 videos (40 s)" in cli("index", videos, *OPTIONS, cwd=folder).stderr
    return folder / "framegrep-store"


@pytest.mark.parametrize("name", ["news.mp4", "news.ts"])
def test_shards_give_the_lines_of_a_whole_read(name, videos, calm, cli):
    whole = cli("read", videos / name, "--format", "jsonl").rows
    store = Archive(calm).store
    [video] = [video for video in store.catalogue if video.source.endswith(name)]
    sharded = {row.text: (row.start, row.end) for row in store.rows(video)}
    assert video.lines == len(whole)
    assert set(sharded) == {row["text"] for row in whole} == {line.text for line in LINES}
    for row in whole:
        assert sharded[row["text"]] == pytest.approx((row["start"], row["end"]), abs=0.12)


def test_a_second_run_and_status(videos, calm, cli):
    assert "Nothing new to read" in cli("index", videos, "--store", calm).stderr
    rows = cli("status", "--store", calm, "--format", "jsonl").rows
    assert [(row["source"], row["state"], row["lines"]) for row in rows] == [
        (str(videos / name), "done", len(LINES)) for name in ("news.mp4", "news.ts")
    ]
    assert "2 done." in cli("status", "--store", calm).stdout
    assert "2 stale." in cli("status", "--store", calm, "--effort", "fast").stdout
    assert "Found 2 files: 2 unchanged" in cli("status", "--store", calm, "--runs").stdout


def test_killing_workers_and_the_driver_changes_no_row(videos, calm, tmp_path):
    options = ("--shard-seconds", "7", "--workers", "1")
    victims = ["worker", "driver", "worker"]
    kills = faults.disturb(videos, tmp_path, options, victims, random.Random(1), pause=0.02)
    assert kills == {"worker": 2, "driver": 1}
    assert faults.contents(tmp_path) == faults.contents(calm)


def test_ctrl_c_ends_every_process_and_keeps_the_shards(videos, tmp_path):
    driver = faults.start(videos, tmp_path, "--shard-seconds", "1", preexec_fn=as_in_a_terminal)
    faults.wait_for_progress(driver, tmp_path)
    children = driver.children(recursive=True)
    os.killpg(driver.pid, signal.SIGINT)
    said = driver.communicate()[1]
    assert (driver.returncode, faults.survivors(children)) == (130, [])
    assert "Traceback" not in said
    assert Archive(tmp_path).status().runs[0].ending == "interrupted"
    assert Archive(tmp_path).store.shards()


POISONED = """
import os, time
import jobs.working.pool
from framegrep.cli.app import main
from jobs.working.tasks import Read

class Poisoned(jobs.working.pool.Actor):
    def do(self, task):
        if isinstance(task, Read) and task.span.start == 7:
            if task.job.file.rest == "news.ts":
                os.abort()
            if not os.path.exists("has hung"):
                open("has hung", "w").close()
                time.sleep(10**6)
        return super().do(task)

jobs.working.pool.Actor = Poisoned
import jobs.working.backlog
jobs.working.backlog.Backlog.patience = lambda self, task: (
    2 if isinstance(task, Read) and task.span.start == 7 and not os.path.exists("has hung")
    and task.job.file.rest == "news.mp4" else 600
)
main()
"""


def test_a_hang_a_crash_and_a_bad_file_stop_nothing_else(videos, tmp_path, cli):
    bad = tmp_path / "bad \x1b[31m.mp4"
    bad.write_text("not video")
    (tmp_path / "poisoned.py").write_text(POISONED)
    command = [sys.executable, "poisoned.py", "index", videos, bad, *OPTIONS]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=900)
    assert (done.returncode, done.stdout) == (3, ""), done.stderr
    assert r"bad \x1b[31m.mp4: " in done.stderr
    assert (tmp_path / "has hung").exists()
    status = {
        row.source.rpartition("/")[2]: row for row in Archive(tmp_path / "framegrep-store").status()
    }
    assert [status[name].state for name in ("news.mp4", "news.ts", bad.name)] == [
        *("done", "partial", "failed")
    ]
    assert status["news.ts"].reason == "the worker that read it crashed; unread: 0:07.0 to 0:14.0"
    assert "2 failed or partial from earlier" in cli("index", videos, bad, cwd=tmp_path).stderr


BROKEN_MODEL = """
import jobs.working.pool
from framegrep.cli.app import main

class Blind(jobs.working.pool.Actor):
    def start(self, *arguments):
        from pipeline.detect.neural import NeuralDetector
        NeuralDetector.detect = lambda *arguments: []
        super().start(*arguments)

jobs.working.pool.Actor = Blind
main()
"""


def test_a_model_that_reads_nothing_is_an_error(videos, tmp_path):
    command = [sys.executable, "-c", BROKEN_MODEL, "index", videos, "--workers", "1"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=900)
    assert (done.returncode, "models are broken" in done.stderr) == (4, True)
    assert Archive(tmp_path / "framegrep-store").status().counts["pending"] == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "nowhere does not exist"),
        (["."], "holds no video"),
        ([".", "--stop-after", "6"], "with its unit"),
        ([".", "--workers", "0"], "give 1 or more"),
        ([".", "--map", "nas"], "OLD=NEW"),
    ],
)
def test_a_mistake_makes_no_store(arguments, message, cli, tmp_path):
    assert message in cli("index", *arguments, cwd=tmp_path, code=2).stderr
    assert list(tmp_path.iterdir()) == []
