"""Score still images against their labels, and check that confidence means what it says.

python -m benchmarks.stills SET [--every N] [--detector edges] [--vocabulary]

A set is a folder with `labels.jsonl`: for each `image`, its `words`, each with `text`, `polygon`
and `ignore`. One named crops_* holds a word an image, and is scored by exact match. With
--vocabulary, all of the set's words are given as one list.
"""

import argparse
import json
import tempfile
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from benchmarks.languages import words
from framegrep.reading.text_reader import TextReader
from pipeline.settings import ReadSettings


def on_illegible(row, labels):
    centre = np.mean(row.polygon, axis=0).tolist()
    marked = (label["polygon"] for label in labels if label["ignore"] and label["polygon"])
    return any(cv2.pointPolygonTest(np.float32(each), centre, False) >= 0 for each in marked)


def tokens(texts, crop):
    found = [word for text in texts for word in words(text.replace("'", "")).elements()]
    return Counter(["".join(found)] if crop and found else found)


def score(reader, folder, entries):
    crop, tally = folder.name.startswith("crops"), Counter()
    for entry in entries:
        labels = entry["words"]
        rows = [row for row in reader.read(folder / entry["image"]) if row.text]
        rows = [row for row in rows if crop or not on_illegible(row, labels)]
        true = tokens([label["text"] for label in labels if not label["ignore"]], crop)
        said = tokens([row.text for row in rows], crop)
        tally.update(true=true.total(), said=said.total(), right=(true & said).total())
        for row in rows:
            if row.confidence >= 0.9:
                tally.update(sure=1, sure_and_right=tokens([row.text], crop) <= true)
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--detector", default="neural")
    parser.add_argument("--lang", default="")
    parser.add_argument("--vocabulary", action="store_true")
    options = parser.parse_args()
    entries = list(map(json.loads, (options.set / "labels.jsonl").read_text().splitlines()))
    with tempfile.TemporaryDirectory() as folder:
        listed = Path(folder, "words.txt")
        listed.write_text("\n".join(w["text"] for entry in entries for w in entry["words"]))
        settings = ReadSettings(
            detector=options.detector,
            languages=tuple(options.lang.replace(",", " ").split()),
            vocabulary=listed if options.vocabulary else None,
        )
        entries, started = entries[:: options.every], time.process_time()
        tally = score(TextReader(settings, workers=1), options.set, entries)
    right, true, said = tally["right"], tally["true"], tally["said"]
    print(
        f"{options.set.name}: recall {right / true:.3f}, precision {right / max(said, 1):.3f}, "
        f"F {2 * right / (true + said):.3f}; {tally['sure_and_right']} of {tally['sure']} rows at "
        f"0.9 or more are right; {(time.process_time() - started) / len(entries):.3f} s an image"
    )


if __name__ == "__main__":
    main()
