from dataclasses import replace
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from pipeline.rows import Row, Waypoint
from pipeline.stitch import stitch


def row(text, start, end, top=100, confidence=0.99, length=300):
    polygon = ((10, top), (10 + length, top), (10 + length, top + 30), (10, top + 30))
    return Row(
        text=text, start=start, end=end, confidence=confidence, polygon=polygon, best_time=start
    )


def brief(rows):
    return [(r.text, r.start, r.end) for r in rows]


@st.composite
def timelines(draw):
    """Lines that follow each other in three places, in whole quarters of a second."""
    rows = []
    for top in (100, 140, 400):
        time = 0
        for _ in range(draw(st.integers(0, 5))):
            start = time + draw(st.integers(0, 8)) / 4
            time = start + draw(st.integers(2, 40)) / 4
            rows.append(row(f"Gate {len(rows)} is open", start, time, top))
    return rows


@given(timelines(), st.sets(st.integers(1, 30), max_size=8), st.randoms())
def test_any_sharding_stitches_back_to_the_whole(rows, cuts, random):
    pieces = [
        replace(r, start=max(r.start, low), end=min(r.end, high + 0.6))
        for low, high in pairwise([0, *sorted(2 * cut for cut in cuts), 1000])
        for r in rows
        if r.end > low and r.start < high + 0.2
    ]
    random.shuffle(pieces)
    whole = stitch(pieces)
    assert sorted(brief(whole)) == sorted(brief(rows))
    assert stitch(whole) == whole


def test_two_shards_that_read_one_line_differently_keep_the_surer_reading():
    pieces = [row("Gate l2 is 0pen", 3, 7.6, confidence=0.4), row("Gate 12 is open", 7, 9)]
    assert brief(stitch(pieces)) == [("Gate 12 is open", 3, 9)]


def test_doubtful_readings_with_other_digits_stay_apart():
    rows = [row("Gate 12 is open", 0, 2, confidence=0.5), row("Gate 13 is open", 2, 4)]
    assert stitch(rows) == rows


def test_a_line_that_stood_for_a_while_is_not_a_stage_of_the_next():
    rows = [row("We know", 0, 2, length=100), row("We know where it is", 2, 4)]
    assert stitch(rows) == rows


def test_streams_stay_apart():
    rows = [row("Welcome", 0, 2), replace(row("Welcome", 0, 2), stream=1)]
    assert stitch(rows) == rows


def test_fairly_sure_captions_one_word_apart_stay_apart():
    said = "We never thought that it would "
    rows = [row(said + "end", 0, 2, confidence=0.85), row(said + "last", 2, 4)]
    assert stitch(rows) == rows


def rolling(text, start, end, top, speed=-60):
    path = (Waypoint(start, 0, 0), Waypoint(end, 0, speed * (end - start)))
    return replace(row(text, start, end, top), path=path)


def test_a_rolling_line_that_its_ground_hid_is_one_row():
    pieces = [rolling("Film editor", 0, 2, 500), rolling("Film editor", 3.5, 8, 290)]
    assert brief(stitch(pieces)) == [("Film editor", 0, 8)]


def test_a_rolling_line_that_its_ground_drew_aside_is_one_row():
    way = Waypoint(0, 0, 0), Waypoint(3, 0, -180), Waypoint(4.5, -40, -185)
    lost = replace(row("Film editor", 0, 4.5, top=500), path=way)
    glimpse = row("Film editor", 4.6, 4.8, top=226)
    found = rolling("Film edit", 5, 8, 203)
    assert brief(stitch([lost, glimpse, found])) == [("Film editor", 0, 8)]


@given(st.integers(31, 200), st.floats(0, 3))
def test_a_name_that_stands_twice_in_a_roll_is_two_rows(below, later):
    pieces = [rolling("Himself", 0, 8, 500), rolling("Himself", later, 9, 500 - 60 * later + below)]
    assert len(stitch(pieces)) == 2


def test_a_name_that_rolls_by_twice_is_two_rows():
    pieces = [rolling("Camera", 0, 8, 500), rolling("Camera", 9, 17, 500)]
    assert stitch(pieces) == pieces


def test_a_rolling_line_that_crosses_a_still_one_does_not_swallow_it():
    pieces = [row("Channel Nine", 0, 8, top=260), rolling("Film editor", 0, 8, 500)]
    assert stitch(pieces) == pieces


def test_a_caption_that_slid_in_with_one_letter_out_of_the_frame_is_one_row():
    part, whole = row("arbour master", 0.6, 1.1), row("Harbour master", 1, 3)
    sliding = replace(part, path=(Waypoint(0.6, -250, 0), Waypoint(1.1, 0, 0)))
    assert brief(stitch([sliding, whole])) == [("Harbour master", 0.6, 3)]
    assert len(stitch([row("Gate 1", 0.6, 1), row("Gate 12", 1, 3)])) == 2


def test_a_plate_that_comes_to_rest_is_still_filmed():
    way = Waypoint(0, 0, 90), Waypoint(2, 5, 30), Waypoint(4, 0, 0)
    driving = replace(row("AB12 CDE", 0, 4), kind="scene", path=way)
    flying_in = replace(driving, start=3.5, path=(Waypoint(3.5, 0, 90), way[-1]))
    parked = row("AB12 CDE", 4, 60)

    assert [(r.kind, r.start, r.end) for r in stitch([driving, parked])] == [("scene", 0, 60)]
    assert [(r.kind, r.start) for r in stitch([flying_in, parked])] == [("caption", 3.5)]
