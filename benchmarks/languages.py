"""Word accuracy in each script, on captions drawn over moving footage and read with --lang.

python -m benchmarks.languages FOOTAGE [--only ru,ko] [--binarisation]
"""

import argparse
import itertools
import random
import subprocess
import tempfile
import unicodedata
from collections import Counter
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import ImageFont

from framegrep.reading.text_reader import read
from pipeline.recognise.binarise import Inked
from pipeline.recognise.languages import PACKS
from pipeline.recognise.tesseract import TesseractRecogniser
from pipeline.settings import ReadSettings
from tests.drawing import encode
from training import lettering

FAMILIES = {
    "ru": ("Liberation Sans", "DejaVu Sans", "Noto Serif"),
    "el": ("Liberation Sans", "DejaVu Sans", "Noto Serif"),
    "ar": ("Noto Sans Arabic", "Noto Naskh Arabic", "DejaVu Sans"),
    "ko": ("Noto Sans CJK KR", "NanumGothic", "NanumMyeongjo"),
    "hi": ("Noto Sans Devanagari", "Noto Serif Devanagari"),
    "kn": ("Noto Sans Kannada", "Noto Serif Kannada"),
    "ta": ("Noto Sans Tamil", "Noto Serif Tamil"),
    "te": ("Noto Sans Telugu", "Noto Serif Telugu"),
    "ml": ("Noto Sans Malayalam", "Noto Serif Malayalam"),
    "en": ("Liberation Sans", "DejaVu Sans", "Noto Serif"),
}
WIDTH, HEIGHT, FPS = 854, 160, 12


def words(text):
    """Runs of letters, marks and digits; a vowel sign belongs to its word."""
    text = unicodedata.normalize("NFC", text or "").casefold()
    return Counter("".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text).split())


def captions(language, count, seed):
    rng = random.Random(f"{language}{seed}")
    while count:
        name = rng.choice(FAMILIES[language]) + rng.choice(["", ":bold"])
        file = subprocess.check_output(["fc-match", "-f", "%{file}", name], text=True)
        font, text = ImageFont.truetype(file, rng.randint(24, 38)), lettering.phrase(rng, language)
        if font.getlength(text) < WIDTH - 80:
            count -= 1
            yield text, font, rng.random()


def backgrounds(footage):
    with av.open(footage) as container:
        frames = itertools.islice(container.decode(video=0), 0, 10 * FPS, 2)
        pictures = [cv2.resize(frame.to_ndarray(format="bgr24"), (WIDTH, 480)) for frame in frames]
    return [picture[-HEIGHT:] for picture in pictures]


def painted(picture, caption):
    text, font, style = caption
    picture = picture.copy()
    return picture, lettering.write(random.Random(style), picture, text, font, 40, 60)


def film(path, lines, pictures):
    """A second of each caption, and a quarter of a second without."""
    frames = []
    behind = itertools.cycle(pictures + pictures[::-1])
    for caption in lines:
        frames += (painted(next(behind), caption)[0] for _ in range(FPS))
        frames += (next(behind) for _ in range(FPS // 4))
    encode(path, (np.ascontiguousarray(frame[..., ::-1]) for frame in frames), FPS)


def accuracy(path, lines, languages):
    rows = read(path, settings=ReadSettings(languages=languages), workers=1)
    said = [Counter() for _ in lines]
    for row in rows:
        said[min(int((row.start + row.end) / 2 / 1.25), len(lines) - 1)] += words(row.text)
    true = [words(text) for text, _, _ in lines]
    return sum((a & b).total() for a, b in zip(true, said, strict=True)) / sum(
        map(Counter.total, true)
    )


def binarisations(language, lines, pictures):
    """Word accuracy from one frame and one rendering."""
    tesseract, right, total = TesseractRecogniser([PACKS[language]]), Counter(), 0
    for index, (caption, picture) in enumerate(zip(lines, itertools.cycle(pictures), strict=False)):
        picture, (left, top, end, bottom) = painted(picture, caption)
        strip = picture[top - 7 : bottom + 7, left - 7 : end + 7]
        inked = Inked(lettering.worn(random.Random(index), strip, 0.15))
        total += words(caption[0]).total()
        for way in (inked.grey, inked.otsu, inked.bayesian, inked.flattened, inked.strokes):
            said = " ".join(word.text for word in tesseract.words(way()))
            right[way.__name__] += (words(said) & words(caption[0])).total()
    return "  ".join(f"{name} {count / total:.2f}" for name, count in right.items())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path, help="a video without text")
    parser.add_argument("--only", default=",".join(FAMILIES))
    parser.add_argument("--captions", type=int, default=40)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--binarisation", action="store_true")
    options = parser.parse_args()
    pictures = backgrounds(options.footage)
    for language in options.only.split(","):
        lines = list(captions(language, options.captions, options.seed))
        if options.binarisation:
            if language != "en":
                print(language, binarisations(language, lines, pictures), flush=True)
            continue
        with tempfile.TemporaryDirectory() as folder:
            film(path := Path(folder, "captions.mp4"), lines, pictures)
            for codes in [(), ("ru", "en")] if language == "en" else [(language, "en")]:
                figure = accuracy(path, lines, codes)
                print(f"{language}  --lang {','.join(codes):6} {figure:.3f}", flush=True)


if __name__ == "__main__":
    main()
