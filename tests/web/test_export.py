import csv
import io
import json
import subprocess
from dataclasses import replace

import pytest

from framegrep.archive import Archive
from framegrep.exporting import export
from indexer.filters import Filters
from pipeline.errors import UsageError
from tests.drawing import draw_video
from tests.search.corpus import MEDIA, block, put
from tests.web.stores import add, row


@pytest.fixture
def archive(store):
    rows = [
        *block(0, 0, "NEWS 24", seconds=60, role="logo"),
        *block(1, 5, "Ana Souza", "Harbour master", role="lower_third"),
        *block(2, 60.06, "The bridge is open", seconds=2.002),
        *block(3, 70, None),
    ]
    media = replace(
        MEDIA, timecode="00:59:00;02", streams=(replace(MEDIA.streams[0], fps=30000 / 1001),)
    )
    metadata = {"channel": "One", "link": "https://portal.example/a?t={start}"}
    put(store, "a", rows, media=media, metadata=metadata)
    put(store, "b", block(0, 1, "Another bridge"))
    return Archive(store.location)


def exported(archive, format, **options):
    export(archive, out := io.StringIO(), format, **options)
    return out.getvalue()


def test_the_whole_store_gives_every_readable_row(archive, cli):
    rows = cli("export", "--format", "jsonl", "--store", archive.location).rows
    assert [(one["source"], one["text"], one["start"]) for one in rows] == [
        ("/archive/a.mp4", "NEWS 24", 0),
        ("/archive/a.mp4", "Ana Souza", 5),
        ("/archive/a.mp4", "Harbour master", 5),
        ("/archive/a.mp4", "The bridge is open", 60.06),
        ("/archive/b.mp4", "Another bridge", 1),
    ]
    assert {"end", "confidence", "polygon", "kind", "role", "block"} <= rows[0].keys()


def test_a_videos_subtitles_without_the_logo(archive, cli, tmp_path):
    cli(
        "export",
        "a.mp4",
        "--role",
        "subtitle",
        "-o",
        tmp_path / "a.SRT",
        "--store",
        archive.location,
    )
    expected = "1\n00:01:00,060 --> 00:01:02,062\nThe bridge is open\n\n"
    assert (tmp_path / "a.SRT").read_text() == expected


@pytest.mark.parametrize(
    "options", [{"query": "open"}, {"video": "a", "filters": Filters(time="1:01")}]
)
def test_csv_has_timecode_and_the_catalogue(archive, options):
    [line] = csv.DictReader(io.StringIO(exported(archive, "csv", **options)))
    assert (line["timecode"], line["end_timecode"]) == ("01:00:00;02", "01:00:02;02")
    assert (line["channel"], line["date"]) == ("One", "2024-03-05")
    assert line["link"] == "https://portal.example/a?t=60"


def test_a_hit_comes_with_its_block(archive):
    hit = json.loads(exported(archive, "jsonl", query="souza"))
    assert (hit["text"], hit["block_text"]) == ("Ana Souza", "Ana Souza / Harbour master")


def test_no_hits_is_exit_1_and_a_file_that_is_not_indexed_is_no_query(archive, cli, tmp_path):
    assert not cli("export", "zebra", "--store", archive.location, code=1).stdout
    (tmp_path / "new.mp4").touch()
    refused = cli("export", tmp_path / "new.mp4", "--store", archive.location, code=2)
    assert "not in the store" in refused.stderr


def test_a_folder_gets_a_file_for_each_video_and_names_never_collide(archive, store, tmp_path):
    put(store, "c", block(0, 1, "Third bridge"))
    store.catalogue.update(["c"], lambda v: replace(v, files=(replace(v.file, rest="old/b.mp4"),)))
    (folder := tmp_path / "out").mkdir()
    assert export(archive, folder, "vtt", query="bridge") == 3
    assert {path.name: path.read_text().split("\n")[3] for path in folder.iterdir()} == {
        "a.vtt": "The bridge is open",
        "b.b.vtt": "Another bridge",
        "b.c.vtt": "Third bridge",
    }
    with pytest.raises(UsageError, match="2 videos are named"):
        exported(archive, "srt", video="b.mp4")


def test_nothing_is_replaced_unasked_or_left_half_written(archive, tmp_path):
    (folder := tmp_path / "out").mkdir()
    (mine := folder / "b.srt").write_text("mine")
    with pytest.raises(UsageError, match="exists already"):
        export(archive, folder, "srt")
    with pytest.raises(UsageError, match="one video"):
        export(archive, mine, "srt", force=True)
    assert {path: path.read_text() for path in folder.iterdir()} == {mine: "mine"}
    export(archive, mine, "srt", video="b", force=True)
    assert "Another bridge" in mine.read_text()


@pytest.mark.needs("ffmpeg")
def test_a_tapes_own_drop_frame_timecode_reaches_its_hits(store, tmp_path):
    plain, tape = draw_video(tmp_path / "plain.mp4", [], 1, size=(64, 48)), tmp_path / "tape.mov"
    options = ["-r", "30000/1001", "-timecode", "10:00:59;28"]
    subprocess.run(["ffmpeg", "-v", "error", "-i", plain, *options, tape], check=True)
    add(store, tape, [row("Slate", 0.067, 0.5)])
    assert Archive(store.location).search("slate")[0].timecode == "10:01:00;02"


@pytest.mark.parametrize("name", ["rows.xlsx", "rows.json", "rows.PARQUET"])
def test_a_suffix_never_promises_another_format(cli, archive, tmp_path, name):
    command = "export", "-o", tmp_path / name, "--store", archive.location
    assert "or give --format" in cli(*command, code=2).stderr
    assert not (tmp_path / name).exists()
    cli(*command, "--format", "csv")
    assert "give --force" in cli(*command, "--format", "csv", code=2).stderr


@pytest.mark.parametrize("format", ["csv", "jsonl", "vtt"])
@pytest.mark.parametrize("name", ["new/deeper", "2027.01"])
def test_a_final_slash_makes_a_folder(cli, archive, tmp_path, name, format):
    cli("export", "-o", f"{tmp_path / name}/", "--format", format, "--store", archive.location)
    assert {file.name for file in (tmp_path / name).iterdir()} == {f"a.{format}", f"b.{format}"}


def test_a_final_slash_counts_in_the_settings_too(cli, archive, tmp_path):
    (settings := tmp_path / "framegrep.toml").write_text('[export]\noutput = "rows/"\n')
    cli("export", "--config", settings, "--store", archive.location)
    assert {file.name for file in (tmp_path / "rows").iterdir()} == {"a.jsonl", "b.jsonl"}
