"""Whether `clip --erase` leaves the erased lines illegible, and the others legible.

    python benchmarks/erase.py VIDEO QUERY WORK [--seconds 20]

Indexes the video, erases the query's lines from its start, and reads the result at `thorough`.
An erased line counts as left if any text at all is read in its place and time.
"""

import argparse
import time
from pathlib import Path

import cv2
from rapidfuzz import fuzz

from framegrep.archive import Archive
from framegrep.lookup import read_video
from framegrep.reading.text_reader import read
from framegrep.video.clipping import clip
from pipeline.motion import polygon_at


def in_place_of(row, others):
    """The rows that show at the same time as this one, with their centres inside it."""
    for other in others:
        start, end = max(row.start, other.start), min(row.end, other.end)
        if end - start > min(row.end - row.start, other.end - other.start) / 2:
            middle = (start + end) / 2
            centre = polygon_at(other, middle).mean(axis=0).tolist()
            if cv2.pointPolygonTest(polygon_at(row, middle), centre, False) >= 0:
                yield other


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video")
    parser.add_argument("query")
    parser.add_argument("work", type=Path)
    parser.add_argument("--seconds", type=float, default=20)
    args = parser.parse_args()
    archive = Archive(args.work / "store")
    archive.index(args.video)
    output, seconds = args.work / f"{Path(args.video).stem}.mp4", {}
    for erase in (None, args.query):
        start = time.perf_counter()
        made = clip(archive, args.video, output, end=args.seconds, erase=erase, force=True)
        seconds[erase] = time.perf_counter() - start
    print(f"erasing took {seconds[args.query]:.1f} s, and a plain clip {seconds[None]:.1f} s")
    after = read(output, effort="thorough").rows
    left = [texts for row in made.erased if (texts := [r.text for r in in_place_of(row, after)])]
    print(f"erased {len(made.erased)}; text is still read in the place of {len(left)}: {left}")
    before = archive.store.rows(read_video(archive.store, args.video))
    spared = [
        row
        for row in before
        if row.text and row not in made.erased and (row.start + row.end) / 2 < args.seconds
        if not row.path or row.end <= args.seconds
    ]
    lost = [
        row.text
        for row in spared
        if not any(fuzz.ratio(row.text, other.text) >= 85 for other in in_place_of(row, after))
    ]
    print(f"spared {len(spared)}; no longer found {len(lost)}: {lost}")


if __name__ == "__main__":
    main()
