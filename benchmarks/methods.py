"""What each way of reading finds in videos that have a <name>.truth.json, and what it costs.

python -m benchmarks.methods VIDEO... [--only 'default,single frame']
"""

import argparse
import json
import time
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

from benchmarks.yardstick.score import score
from framegrep.reading.text_reader import TextReader
from pipeline.integrate.views import Views
from pipeline.settings import ReadSettings

WAYS = {
    "default": ReadSettings(),
    "single frame": ReadSettings(),
    "poisson": ReadSettings(enhance="poisson"),
    "clahe": ReadSettings(enhance="clahe"),
    "edges": ReadSettings(detector="edges"),
    "mser": ReadSettings(detector="mser"),
}


def unfused():
    """Lines are tracked as ever, but read from their strongest frame alone."""
    return patch.object(Views, "strips", lambda views: iter([views.portrait()]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, nargs="+")
    parser.add_argument("--only", default=",".join(WAYS))
    args = parser.parse_args()
    for way in args.only.split(","):
        reader = TextReader(WAYS[way], workers=1)
        for video in args.videos:
            began = time.process_time()
            with unfused() if way == "single frame" else nullcontext():
                rows = reader.read(video).to_arrow().to_pylist()
            seconds = time.process_time() - began
            figures = score(rows, json.loads(video.with_suffix(".truth.json").read_text()))
            wanted = [name for name in ("recall", "precision", "exact") if name in figures]
            shown = (f"{name} {figures[name]:.3f}" for name in wanted)
            print(f"{way:13}{video.stem:12}", *shown, f"{seconds:.1f} CPU s", sep="  ", flush=True)


if __name__ == "__main__":
    main()
