"""Crawls, rolls and filmed signs, read whole and in shards."""

import math

import cv2
import numpy as np
import pytest

from pipeline.motion import polygon_at
from tests.drawing import Line, clouds, draw_video, paste, sprite
from tests.reader.expected import assert_rows

WIDTH, HEIGHT, SPEED = 480, 270, 130
ITEMS = [
    "MARKETS CLOSE HIGHER",
    "STORM WARNING ISSUED FOR THE WHOLE NORTHERN COAST AS FERRIES STAY IN PORT UNTIL MONDAY",
    "MARKETS CLOSE HIGHER",
]


def banded(time):
    picture = np.roll(clouds(WIDTH, HEIGHT), int(20 * time), 1)
    picture[228:262] = 25
    return picture


def crawl(direction, parting):
    """Lines to draw, and the rows that they should give."""
    lines, wanted, time = [], [], 0.5
    for text in ITEMS:
        for words, gap in ((text, 0 if parting else 50), (parting, 0)):
            length = sprite(words, 20).shape[1] if words else 0
            at = (WIDTH if direction < 0 else -length, 231)
            lines.append(Line(words, time, at=at, size=20, speed=(direction * SPEED, 0)))
            if words == text:
                wanted.append((text, time, time + (WIDTH + length) / SPEED))
            time += (length + gap) / SPEED
    return [line for line in lines if line.text], wanted


@pytest.mark.parametrize(("direction", "parting"), [(-1, ""), (1, ""), (-1, "+++")])
def test_a_crawl_gives_whole_items_each_time_they_pass(read, video, direction, parting):
    lines, wanted = crawl(direction, parting)
    path = draw_video(video, lines, wanted[-1][2] + 0.5, background=banded)
    for shard_seconds in (None, 4):
        rows = read(path, shard_seconds)
        assert_rows(rows, wanted, within=0.5)
        assert {(row.role, row.kind) for row in rows} == {("ticker", "caption")}


@pytest.mark.parametrize("doubtful", [0, 1])
def test_each_item_of_a_crawl_has_its_own_confidence(read, video, doubtful):
    texts = ["MARKETS CLOSE HIGHER", "STORM WARNING"]
    texts[doubtful] += " Il1O0Ol"  # no recogniser can be sure of these
    text = " +++ ".join(texts)
    line = Line(text, at=(WIDTH, 231), size=20, outline=0, speed=(-SPEED, 0))
    seconds = (WIDTH + sprite(text, 20).shape[1]) / SPEED
    rows = read(draw_video(video, [line], seconds + 0.5, background=banded))

    assert rows[1 - doubtful].confidence > 5 * rows[doubtful].confidence


@pytest.mark.parametrize(("effort", "speed"), [("thorough", 100), ("normal", 28)])
def test_a_crawl_that_moves_little_between_looks_stays_sharp(read, video, effort, speed):
    text = "FULL OFFICE STAFF WILL MEET"
    seconds = (WIDTH + sprite(text, 20).shape[1]) / speed
    line = Line(text, at=(WIDTH, 231), size=20, outline=0, speed=(-speed, 0))
    # Lossless, since x264's choices differ from run to run.
    path = draw_video(video, [line], seconds + 1, background=banded, options={"qp": "0"})
    assert_rows(read(path, effort=effort), [(text, 0, seconds)], within=30 / speed)  # a line height


def test_a_crawl_passes_behind_a_label(read, video):
    class Plate:
        def paint(self, picture, _):
            picture[228:262, :110] = (170, 20, 20)

    lines, wanted = crawl(-1, "")
    seconds = wanted[-1][2]
    label = Line("LATEST", 0, seconds, at=(10, 231), size=20, outline=0)
    rows = read(draw_video(video, [*lines, Plate(), label], seconds, background=banded))
    behind = [(text, start, end - 110 / SPEED) for text, start, end in wanted]
    assert_rows(rows, [label, *behind], within=0.5)


def test_rolling_credits_give_one_row_a_line(read, video):
    names = ["Camera", "Sound recordist", "Film editor", "Camera", "Location manager"]
    lines = [Line(name, 0.6 * n, at=(140, HEIGHT), speed=(0, -70)) for n, name in enumerate(names)]
    wanted = [(line.text, line.start, line.start + (HEIGHT + 34) / 70) for line in lines]
    path = draw_video(video, lines, 7.2)
    for shard_seconds in (None, 2):
        rows = read(path, shard_seconds)
        assert_rows(rows, wanted, within=0.3)
        assert {(row.role, row.kind) for row in rows} == {("credits", "caption")}
    assert polygon_at(rows[0], 2)[0] == pytest.approx((140, HEIGHT - 140), abs=10)


def test_a_watermark_drifting_through_a_caption(read, video):
    caption = Line("The vote is on Thursday", 0, 6, at=(60, 130), outline=2)
    mark = Line("SAMPLE", 0, 6, at=(150, 20), size=30, outline=0, opacity=0.45, speed=(8, 36))
    assert_rows(read(draw_video(video, [mark, caption], 6)), [caption, mark], within=0.5)


def test_a_caption_that_slides_in_and_then_changes(read, video):
    class Slider:
        def paint(self, picture, time):
            x = int(np.interp(time, [0.4, 1], [-330, 30]))
            picture[196:240, max(0, x) : max(0, x + 320)] = (10, 40, 120)
            text = "Harbour master" if time < 3 else "Harbour pilot"
            Line(text, at=(x + 8, 200), outline=0).paint(picture, time)

    rows = read(draw_video(video, [Slider()], 5))
    assert_rows(rows, [("Harbour master", 0.7, 3), ("Harbour pilot", 3, 5)], within=0.3)
    assert {(row.kind, row.role) for row in rows} <= {
        ("caption", "lower_third"),
        ("caption", "subtitle"),
    }


@pytest.mark.parametrize(
    ("seconds", "wanted"), [(1, ("caption", "lower_third")), (4, ("scene", "plate"))]
)
def test_a_line_that_moves_and_then_rests_keeps_its_way(read, video, seconds, wanted):
    def place(time):
        left = max(0, 1 - time / seconds) ** 1.3
        return int(30 + 130 * left), int(200 - 70 * left)

    class Plate:
        def paint(self, picture, time):
            x, y = place(time)
            picture[y - 4 : y + 40, x - 8 : x + 160] = (240, 200, 30)
            Line("AB12 CDE", at=(x, y), ink=(0, 0, 0), outline=0).paint(picture, time)

    [row] = read(draw_video(video, [Plate()], 10))
    assert (row.kind, row.role) == wanted
    for time in (0.2, 0.6 * seconds):
        way = polygon_at(row, time)[0] - polygon_at(row, 9)[0]
        assert way == pytest.approx(np.subtract(place(time), place(9)), abs=6)


def test_a_word_that_slides_in_beside_a_caption_starts_no_crawl(read, video):
    caption = Line("FIRMLY WITH THE PEOPLE OF THE NORTH", 0.8, 4, at=(110, 220), size=16, outline=0)

    class Tag:
        def paint(self, picture, time):
            x = int(np.interp(time, [0.5, 1.3], [-80, 10]))
            Line("Tonight", at=(x, 220), size=16, outline=0).paint(picture, time)

    rows = read(draw_video(video, [Tag(), caption], 4, background=banded))
    assert sorted(row.text for row in rows) == [caption.text, "Tonight"]


def filmed(world, shake):
    def view(time):
        move = cv2.getRotationMatrix2D((320, 200), 2 * shake * math.sin(2 * time), 1 + 0.03 * time)
        move[:, 2] += (-80 + 45 * (time - 1.5) + 4 * shake * math.sin(9 * time), -65)
        return cv2.warpAffine(world, move, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)

    return view


@pytest.mark.parametrize(
    ("degrees", "shake"), [(0, 0), (0, 1), (35, 1), (90, 1), (180, 1), (-90, 1)]
)
def test_a_sign_under_a_moving_camera(read, video, degrees, shake):
    sign = np.zeros((400, 640, 4), np.uint8)
    sign[178:222, 230:410] = (20, 100, 60, 255)
    paste(sign[..., :3], sprite("Harbour Road", 26, outline=0), 236, 182)
    world = clouds(640, 400, grain=10).copy()
    turn = cv2.getRotationMatrix2D((320, 200), degrees, 1)
    paste(world, cv2.warpAffine(sign, turn, (640, 400)), 0, 0)
    path = draw_video(video, [], 3, background=filmed(world, shake))
    for shard_seconds in (None, 1.5):
        rows = read(path, shard_seconds)
        assert_rows(rows, [("Harbour Road", 0, 3)])
        assert rows[0].kind == "scene"


@pytest.mark.parametrize(("effort", "speed"), [("normal", 55), ("thorough", 40)])
def test_thin_credits_roll_on_over_grounds_that_outweigh_them(read, video, effort, speed):
    def ground(time):
        if time < 2.5:
            return clouds(WIDTH, HEIGHT) // 3
        return cv2.add(clouds(WIDTH, HEIGHT, grain=5, seed=int(time / 2)), (85, 85, 85, 0))

    names = ["Harbour pilot", "Sound recordist", "Film editor", "Focus puller", "Location manager"]
    lines = [
        Line(name, 38.5 / speed * n, at=(140, HEIGHT), size=22, speed=(0, -speed))
        for n, name in enumerate(names)
    ]
    wanted = [(line.text, line.start, line.start + (HEIGHT + 28) / speed) for line in lines]
    rows = read(draw_video(video, lines, 475 / speed, background=ground), effort=effort)
    assert_rows(rows, wanted, within=0.4)
    assert {row.kind for row in rows} == {"caption"}
