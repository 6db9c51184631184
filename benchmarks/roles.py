"""How well the roles `bib` and `plate` pick out bibs and plates, and nothing else.

    python benchmarks/roles.py --bibs SET --plates SET --neither SET [--cache FILE]

A set is a folder with `labels.jsonl`: for each `image`, its `words`. With `--cache`, each picture
is read only once, and its rows are described anew on every run.
"""

import argparse
import json
import re
import shelve
from contextlib import nullcontext
from pathlib import Path

from framegrep.reading.text_reader import TextReader
from pipeline.describe import describe


def squeezed(text):
    """Some labels have the letter O for the digit."""
    return re.sub(r"[\W_]", "", text.upper()).replace("O", "0")


def labelled(folder, reader, cache):
    """For each picture, its labels and its rows."""
    for entry in map(json.loads, (folder / "labels.jsonl").read_text().splitlines()):
        path = str((folder / entry["image"]).resolve())
        if path not in cache:
            cache[path] = reader.read(path)
        result = cache[path]
        rows = describe(result.rows + result.unread_lines, result.media)
        yield [squeezed(word["text"]) for word in entry["words"]], [r for r in rows if r.text]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("bibs", "plates", "neither"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--cache")
    args = parser.parse_args()
    reader = TextReader()
    with shelve.open(args.cache) if args.cache else nullcontext({}) as cache:
        for role, folder in (("bib", args.bibs), ("plate", args.plates)):
            wanted = read = found = said = 0
            for labels, rows in labelled(folder, reader, cache):
                texts = [squeezed(row.text) for row in rows if row.role == role]
                wanted, said = wanted + len(labels), said + len(texts)
                read += sum(any(label in squeezed(row.text) for row in rows) for label in labels)
                is_in = str.__eq__ if role == "bib" else str.__contains__
                found += sum(any(is_in(text, label) for text in texts) for label in labels)
            print(f"{role}: recall {found / wanted:.3f} ({found} of {wanted}; {read} in any role)")
            print(f"{role}: {said} rows have the role")
        pictures = [rows for _, rows in labelled(args.neither, reader, cache)]
        wrong = sum(any(row.role in ("bib", "plate") for row in rows) for rows in pictures)
        print(f"neither: {wrong / len(pictures):.3f} ({wrong} of {len(pictures)}) have either role")


if __name__ == "__main__":
    main()
