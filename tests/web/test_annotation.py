import numpy as np
import pytest

from framegrep.video.annotation import annotate
from pipeline.errors import UsageError
from pipeline.rows import Waypoint
from tests.drawing import draw_video
from tests.web.stores import frames_of, row


def test_an_outline_follows_its_line_for_as_long_as_that_shows(tmp_path):
    black = np.zeros((270, 480, 3), np.uint8)
    video = draw_video(tmp_path / "a.ts", [], 3, background=lambda time: black)
    path = (Waypoint(1, 0, 0), Waypoint(2, 200, 0))
    annotate(video, [row("Moving 北京", 1, 2, path=path)], tmp_path / "out.mp4")

    frames = frames_of(tmp_path / "out.mp4")
    assert [time for time, _ in frames] == pytest.approx(np.arange(75) / 25)
    edges = {n: np.flatnonzero(pixels[215, :, 1] > 80) for n, (_, pixels) in enumerate(frames)}
    lefts = {n: edge[0] for n, edge in edges.items() if len(edge)}
    assert lefts == pytest.approx({n: 40 + 8 * (n - 25) for n in range(25, 50)}, abs=2)
    with pytest.raises(UsageError, match="exists already"):
        annotate(video, [], video)
