import numpy as np
import pytest

import framegrep
from framegrep.video.erase import eraser
from pipeline.rows import Row, Waypoint
from tests.drawing import Line, clouds, sprite

GROUND = clouds(480, 270, grain=150)


def row_of(line, **fields):
    (x, y), width = line.at, sprite(line.text, line.size).shape[1]
    top, bottom = y + 0.1 * line.size, y + 1.4 * line.size
    polygon = (x, top), (x + width, top), (x + width, bottom), (x, bottom)
    times = {"start": line.start, "end": line.end, "best_time": line.start}
    return Row(text=line.text, confidence=1, polygon=polygon, **times | fields)


def shown(lines, time):
    picture = GROUND.copy()
    for line in lines:
        line.paint(picture, time)
    return picture


def trace(paint, lines, time, kept=()):
    """How far the worst pixel is, after painting, from a picture that never had the lines."""
    picture = shown([*lines, *kept], time)
    paint(picture, time)
    return np.abs(picture.astype(int) - shown(kept, time)).max()


@pytest.mark.needs("ffmpeg")
def test_the_command_erases_one_line_and_lists_it(cli, library, tmp_path):
    output = tmp_path / "clean.mp4"
    done = cli("clip", "film0.mp4", "--erase", "dawn", "-o", output, "--store", library.store)
    assert "We sail at dawn." in done.stderr and "map" not in done.stderr
    after = framegrep.read(output, effort="thorough")
    assert [row.text for row in after.rows + after.unread_lines] == ["Where is the map?"]


@pytest.mark.parametrize(
    "style", [{}, {"outline": 3, "size": 44}, {"ink": (0, 0, 0), "outline": 0}, {"opacity": 0.4}]
)
def test_no_stroke_is_left(style):
    line = Line("Jane Quigley", 0, 2, **style)
    assert trace(lambda *_: None, [line], 1) > 70
    assert trace(eraser([row_of(line)]), [line], 1) < 50


def test_a_fade_is_erased_beyond_the_rows_own_times():
    line = Line("Jane Quigley", 1, 3, fade=0.4)
    assert trace(eraser([row_of(line, start=1.3, end=2.7)]), [line], 1.25) < 50


def test_the_line_below_and_the_next_one_in_the_same_place_stay_whole():
    name = Line("Jane Quigley", 0, 2, (40, 180))
    others = Line("Harbour pilot", 0, 2, (40, 212)), Line("Al Li", 2, 4, (40, 180))
    paint = eraser([row_of(name)], map(row_of, others))
    assert trace(paint, [name], 1, others) < 50
    assert trace(paint, [name], 2.1, others) < 20


def test_a_crawl_is_followed_out_of_the_frame():
    line = Line("Ferries stay in port", 0, 8, (480, 200), speed=(-100, 0))
    paint = eraser([row_of(line, path=(Waypoint(0, 0, 0), Waypoint(8, -800, 0)))])
    assert max(trace(paint, [line], time) for time in (0, 0.5, 3, 6, 7.9)) < 50


def test_a_plate_is_erased_when_it_has_grown_past_its_outline():
    far, near = Line("DA59 YCL", 0, 2, (190, 120), 22), Line("DA59 YCL", 0, 2, (150, 108), 40)
    assert trace(eraser([row_of(far, kind="scene")]), [near], 1) < 90
    assert trace(eraser([row_of(far)]), [near], 1) > 120
