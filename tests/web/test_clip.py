import os
import shutil
import subprocess

import av
import numpy as np
import pytest

from framegrep.archive import Archive
from framegrep.reading.text_reader import read
from framegrep.video.clipping import NoHitsError, clip
from pipeline.errors import FramegrepError, UnavailableError, UsageError
from tests.drawing import encode
from tests.web.stores import add, frames_of, row

pytestmark = pytest.mark.needs("ffmpeg")

BITS = 10


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-v", "error", *map(str, arguments)], check=True)


def number_on(picture):
    return sum(int(picture[24, 16 * bit + 8, 0] > 128) << bit for bit in range(BITS))


def beep_in(path):
    with av.open(str(path)) as container:
        return next(
            f.time for f in container.decode(audio=0) if np.abs(f.to_ndarray()).max() > 0.05
        )


@pytest.fixture(scope="module")
def counting(tmp_path_factory):
    """Twenty seconds in which each frame shows its number, with a beep from 14 s."""
    folder = tmp_path_factory.mktemp("counting")
    bars = (np.repeat([255 * (n >> bit & 1) for bit in range(BITS)], 16) for n in range(500))
    encode(folder / "silent.mp4", (np.tile(np.uint8(bar)[:, None], (48, 1, 3)) for bar in bars))
    sound = ["-f", "lavfi", "-i", "aevalsrc=0.5*sin(3000*t)*gte(t\\,14):d=20:s=48000"]
    ffmpeg("-i", folder / "silent.mp4", *sound, "-c:v", "copy", folder / "counting.mp4")
    return folder / "counting.mp4"


def check_cut(store, location, output, late=0.0):
    add(store, location, [row("Gate", 13 + late, 14 + late)], id="v")
    archive = Archive(store.location)
    frames = frames_of(made := clip(archive, archive.search("gate")[0], output, pad=1).path)
    assert [number_on(picture) for _, picture in frames] == list(range(300, 375))
    assert beep_in(made) == pytest.approx(2, abs=0.06)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("-a:b %d [1].mp4", "-c copy"),
        ("rare keyframes.ts", "-c:v libx264 -g 400 -sc_threshold 0 -output_ts_offset 5000"),
        ("tape.mxf", "-c:v mpeg2video -q:v 2"),
        ("late.mkv", "-c copy -output_ts_offset 10"),
    ],
)
def test_a_clip_holds_the_right_frames_and_sound(counting, store, tmp_path, name, options):
    ffmpeg("-i", counting, *options.split(), f"file:{tmp_path / name}")
    late = 0.021 if name.endswith("mkv") else 0.011 * name.endswith("ts")  # the sound's priming
    check_cut(store, tmp_path / name, tmp_path / "out.mp4", late)


def test_sound_that_starts_after_the_pictures_stays_in_step(counting, store, tmp_path):
    late = ["-af", "atrim=start=1"]
    ffmpeg("-i", counting, *late, "-c:v", "mpeg2video", "-q:v", 2, tmp_path / "a.ts")
    check_cut(store, tmp_path / "a.ts", tmp_path / "out.mp4")


def test_recordings_joined_byte_for_byte(counting, store, tmp_path):
    for name, part in (("a", "-t 10 -output_ts_offset 900"), ("b", "-ss 10")):
        ffmpeg(
            "-i", counting, *part.split(), "-c:v", "mpeg2video", "-q:v", 2, tmp_path / f"{name}.ts"
        )
    (joined := tmp_path / "ab.ts").write_bytes(
        b"".join((tmp_path / f"{n}.ts").read_bytes() for n in "ab")
    )
    check_cut(store, joined, tmp_path / "out.mp4", late=0.011)


def test_a_sound_track_that_is_announced_but_never_sent(counting, store, tmp_path):
    ffmpeg("-i", counting, "-af", "atrim=start=99", "-c:v", "copy", tmp_path / "a.ts")
    add(store, tmp_path / "a.ts", [])
    assert len(frames_of(clip(Archive(store.location), "a", tmp_path, end=1).path)) == 25


def test_from_a_bucket(counting, store, bucket, tmp_path):
    check_cut(store, bucket.put("counting.mp4", counting.read_bytes()), tmp_path / "out.mp4")


def test_a_frame_that_is_held_fills_the_clip(counting, store, tmp_path):
    sparse = ["-an", "-vf", "select='not(mod(n,250))+eq(n,499)'", "-fps_mode", "vfr"]
    ffmpeg("-i", counting, *sparse, tmp_path / "screen.mkv")
    add(store, tmp_path / "screen.mkv", [])
    made = clip(Archive(store.location), "screen", tmp_path, start=12, end=14)
    assert made.path.name == "screen_0-12.0.mp4"
    assert [number_on(picture) for _, picture in frames_of(made.path)] == [250] * 50


def test_the_command_cuts_the_first_hit(archive, cli, tmp_path):
    done = cli("clip", "ferry", "--pad", 0, "--store", archive.location, cwd=tmp_path)
    [line] = read(tmp_path / done.stdout.strip())
    assert (line.text, line.start, line.end) == pytest.approx(("Ferry strike ends", 0, 3), abs=0.15)
    cli("clip", "zebra", "--store", archive.location, code=1)


def test_a_final_slash_makes_a_folder(archive, cli, tmp_path):
    cli("clip", "ferry", "-o", f"{tmp_path}/new/", "--store", archive.location)
    assert [path.suffix for path in (tmp_path / "new").iterdir()] == [".mp4"]


def test_one_missing_video_does_not_stop_the_other_clips(archive, cli, tmp_path):
    query = 'ferry OR harbour OR "warning 29"'
    done = cli("clip", query, "--all", "-o", tmp_path / "new", "--store", archive.location, code=3)
    assert sorted(path.name[:4] for path in (tmp_path / "new").iterdir()) == ["news", "tape"]
    assert "gone.mp4 is missing" in done.stderr


def test_erasing_removes_the_matching_line_and_no_other(archive, cli, tmp_path):
    done = cli("clip", "--erase", "harbour", "-o", tmp_path / "a.mp4", "--store", archive.location)
    assert "Harbour bridge reopens" in done.stderr
    assert [line.text for line in read(tmp_path / "a.mp4")] == ["Gate 12 is open"]


def test_a_copy_with_nothing_erased_is_never_passed_off_as_erased(archive, tmp_path):
    with pytest.raises(NoHitsError):
        clip(archive, "news", tmp_path, erase="ferry")
    assert not list(tmp_path.iterdir())


def test_the_source_is_never_replaced_and_a_changed_one_is_refused(counting, store, tmp_path):
    add(store, source := shutil.copy(counting, tmp_path), [])
    archive = Archive(store.location)
    with pytest.raises(UsageError, match="exists already"):
        clip(archive, source, source, force=True)
    os.utime(source, (0, 0))
    assert len(frames_of(clip(archive, source, tmp_path, end=1).path)) == 25
    with open(source, "r+b") as file:  # noqa: PTH123
        file.write(b"changed")
    with pytest.raises(UnavailableError, match="has changed"):
        clip(archive, source, tmp_path)


def test_without_ffmpeg_the_error_says_so(archive, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(FramegrepError, match="need the program ffmpeg"):
        clip(archive, "news", tmp_path)
