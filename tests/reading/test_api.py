import os
import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest

import framegrep
from framegrep.reading import cores
from pipeline.errors import FramegrepError, UnreadableError, UsageError
from pipeline.reader import Reader
from pipeline.rows import Reading
from tests.decode.footage import cut_off
from tests.drawing import Line, draw_video

LONG_ROWS = [("Early line", 5, 9), ("Across the cut", 46, 55), ("Late line", 80, 84)]


@pytest.fixture
def helpers(monkeypatch):
    """The processes that get started."""
    started, start = [], cores._start
    monkeypatch.setattr(cores, "_start", lambda: started.append(start()) or started[-1])
    return started


def summary(rows):
    return [(row.text, row.start, row.end) for row in rows]


def test_read_gives_typed_rows_and_an_arrow_table(clip, helpers):
    result = framegrep.read(clip, effort="thorough", workers=8)

    assert summary(result) == [("Top story", 0.4, 1.6), ("Gate 12 is open", 1, 2)]
    assert result.to_arrow().select(["source", "text", "end"]).to_pylist() == [
        {"source": str(clip), "text": "Top story", "end": 1.6},
        {"source": str(clip), "text": "Gate 12 is open", "end": 2},
    ]
    assert helpers == []  # a short clip is not worth a process


def test_a_region_limits_what_is_read_but_not_the_coordinates(clip):
    (row,) = framegrep.read(clip, region=(0, 0.5, 1, 1))

    assert row.text == "Gate 12 is open"
    assert row.polygon[0] == pytest.approx((40, 200), abs=10)


def test_a_long_video_is_shared_among_the_allowed_cores(long_video, helpers, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0}, raising=False)
    alone = framegrep.read(long_video)
    assert helpers == []

    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})
    first, second = framegrep.TextReader().parts(long_video)

    assert summary(alone) == LONG_ROWS
    assert (summary(first), summary(second)) == (LONG_ROWS[:1], LONG_ROWS[1:])
    assert [(r.block, r.role) for r in (*first, *second)] == [(r.block, r.role) for r in alone]
    assert [helper.poll() is not None for helper in helpers] == [True, True]


def test_a_helper_that_is_killed_is_an_error_and_leaves_no_other(long_video, helpers, monkeypatch):
    ask = cores._ask

    def kill_and_ask(helper, request):
        helper.send_signal(signal.SIGKILL)
        return ask(helper, request)

    monkeypatch.setattr(cores, "_ask", kill_and_ask)
    with pytest.raises(UnreadableError, match="ended by signal 9"):
        framegrep.read(long_video, workers=2)
    assert all(helper.poll() is not None for helper in helpers)


def test_a_script_needs_no_main_guard(long_video, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        f"import framegrep\nprint(len(framegrep.read({str(long_video)!r}, workers=2)))"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=600)

    assert (done.stdout, done.stderr) == ("3\n", "")


def test_a_partial_reading_warns(tmp_path):
    whole = draw_video(tmp_path / "a.mkv", [Line("Still here", 0, 1)], 4)

    with pytest.warns(framegrep.IncompleteWarning):
        result = framegrep.read(cut_off(whole, 2, tmp_path))

    assert [row.text for row in result] == ["Still here"]
    assert result.unread[0] == pytest.approx((2, 4), abs=0.2)


def test_no_text_from_a_broken_model_is_an_error(clip, monkeypatch):
    monkeypatch.setattr(Reader, "read", lambda *_: Reading(()))
    monkeypatch.setattr(
        "pipeline.reader.load_detector", lambda _: SimpleNamespace(detect=lambda _: [])
    )

    with pytest.raises(FramegrepError, match="models are broken"):
        framegrep.read(clip)


def test_a_wrong_path_is_a_usage_error(tmp_path):
    with pytest.raises(UsageError, match="does not exist"):
        framegrep.read(tmp_path / "absent.mp4")
    with pytest.raises(UsageError, match="is a folder"):
        framegrep.read(tmp_path)
