"""Decoding on a spare core changes nothing but the time that it takes."""

import threading

import numpy as np
import pytest

from pipeline.decode import Decoder
from pipeline.decode.codec import Codec
from tests.decode.footage import MPEG2, X264, Kind, decode, zeroed


@pytest.mark.parametrize("effort", ["fast", "normal", "thorough"])
@pytest.mark.parametrize(("name", "options"), [("plain.mkv", X264), ("mpeg2.ts", MPEG2)])
def test_frames_and_damage_are_the_same(make, tmp_path, name, options, effort):
    path = zeroed(make(name, options), 2.3, 3.3, tmp_path)
    plain, frames = decode(path, effort=effort)
    ahead, frames_ahead = decode(path, effort=effort, ahead=True)

    np.testing.assert_array_equal(frames_ahead, frames)
    assert (ahead.unread, ahead.end) == (plain.unread, plain.end)
    assert plain.unread
    assert ahead.seconds_ahead > plain.seconds_ahead == 0


def test_leaving_early_ends_the_thread(make):
    before = set(threading.enumerate())
    decode(make("clean.mp4"), most=2, ahead=True)

    assert set(threading.enumerate()) <= before


def test_a_fault_on_the_thread_reaches_the_reader(make, monkeypatch):
    def unplugged(*_):
        raise OSError("unplugged")

    monkeypatch.setattr(Codec, "_decode", unplugged)
    with pytest.raises(OSError, match="unplugged"):
        decode(make("clean.mp4"), ahead=True)


@pytest.mark.parametrize("ahead", [False, True])
def test_a_picture_is_judged_by_the_shape_of_its_own_pixels(make, ahead):
    full, narrow = f"-t 1 -vf setsar=1 {X264}", f"-t 1 -vf scale=320:270,setsar=3/2 {X264}"
    master = make("clean.mp4").with_name("master.mkv")
    path = Kind((full, narrow, full)).make(master, master.with_name(f"narrowing-{ahead}.ts"))
    with Decoder(str(path), 0, effort="thorough", ahead=ahead) as decoder:
        runs = [len(list(frames)) for frames in decoder.runs()]

    assert runs == [75]
