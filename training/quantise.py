"""Make the 8-bit models: python -m training.quantise TUNED.onnx

They are rapidocr's detector and recogniser, and the tuned recogniser that recogniser.py wrote.
"""

import random
import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import onnx

from pipeline.runtime import QUANTISED, as_batch, rapidocr_model
from training import lettering
from training.integer_graph import IntegerGraph
from training.network import Network
from training.rounding import Array

LANGUAGES = ("en", "en", "en", "de", "fr", "zh", "ja", "ru")


def strips(rng: random.Random) -> Iterator[Array]:
    for index in range(96):
        language = LANGUAGES[index % len(LANGUAGES)]
        text = lettering.phrase(rng, language, rng.randint(1, 3))
        strip = lettering.strip(rng, text, language, rng.randint(11, 48), rng.random())
        if index % 3 == 0:
            strip = cv2.cvtColor(strip, cv2.COLOR_BGR2GRAY)
        yield as_batch(cv2.resize(strip, (strip.shape[1] * 48 // len(strip), 48)))


def pages(rng: random.Random) -> Iterator[Array]:
    for index in range(64):
        width, height = rng.choice([(320, 64), (320, 192), (256, 256)])
        page, _ = lettering.page(rng, width, height, LANGUAGES[index % len(LANGUAGES)])
        yield as_batch(page if index % 3 else cv2.cvtColor(page, cv2.COLOR_BGR2GRAY))


def main(tuned: Path) -> None:
    for stage, path in QUANTISED.items():
        network = Network(tuned if stage == "tuned" else rapidocr_model(stage))
        batches = pages if stage == "det" else strips
        last_product = [node for node in network.nodes if node.kind == "MatMul"][-1:]
        network.observe(batches(random.Random(0)), [node.inputs[0] for node in last_product])
        network.equalise()
        onnx.save(IntegerGraph(network).model(), path)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
