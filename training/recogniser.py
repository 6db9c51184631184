"""Tune PP-OCR's recogniser for video: python -m training.recogniser OUT.onnx

It learns to read small, translucent and compressed lines. So that it forgets nothing, it must also
answer as the original does: for Chinese, Japanese and symbols as that answers to a plain copy, and
for other scripts and scenery as that answers to the same picture.
"""

import math
import random
import sys
from pathlib import Path

import cv2
import numpy as np
import torch
from torch.nn import functional

from pipeline.recognise.lattice import SPACE, SPACE_ODDS
from pipeline.recognise.network import GLANCE, GREY, PADDED
from pipeline.runtime import rapidocr_model
from training import captions, lettering, prose
from training.differentiable import Differentiable
from training.triage import FOREIGN

STEPS, TAUGHT, KEPT = 3000, 3840, 960
"""Batches, and in each the pixels of width that are labelled, and that imitate the original."""
RATE, DECAY, IMITATION = 1e-3, 0.05, 0.4
HEIGHTS = (GLANCE.height, GLANCE.height, PADDED.height)
WIDTHS = (96, 160, 240, 320, 320, 480)
PITCH = (32, 60)
"""Pixels of the network's input for each height of a strip's length."""
KEPT_SHARES = {"wide": 4, "symbols": 1, "foreign": 3, "upside_down": 1, "nothing": 2}
LATIN_CLASSES = 600
"""The first classes. Scoring all 18,710 would cost as much as the network."""


def line(rng, kind, span, alphabet):
    """Some text about `span` heights long, and its font."""
    drawn = rng.randint(24, 44)
    size = 2 ** rng.uniform(3.2 if kind == "latin" else 3.7, 5.2)
    if kind == "wide":
        language, gap = rng.choice(["zh", "zh", "ja"]), ""
        tokens = prose.wide(rng, language, 30)
    elif kind == "foreign":
        language, gap = rng.choice(FOREIGN), " "
        tokens = lettering.phrase(rng, language, 9).split() * 3
    else:
        language, gap = rng.choice(prose.LATIN), " "
        tokens = prose.latin(rng, language, 16)
    if kind == "symbols":
        language = "el"
        tokens[::2] = (rng.choice(alphabet[95:1800]) for _ in tokens[::2])
    font = lettering.font_for(rng, language, round(size) if rng.random() < 0.5 else drawn)
    room, text = (1.3 * span - 0.5) * font.size, tokens[0]
    for token in tokens[1:]:
        if (length := font.getlength(text)) > 0.85 * room:
            break
        text += gap + token
    else:
        length = font.getlength(text)
    if length > 1.2 * room:
        text = text[: max(1, int(len(text) * room / length))].strip()
    return text, font, min(size, font.size)


def example(rng, kind, span, alphabet):
    """What the original is shown, what the tuned network is, and the text if that is to count."""
    if kind == "nothing":
        height = rng.randint(10, 48)
        ground = lettering.backdrop(rng, max(4, round(height * span)), height)
        return *[lettering.worn(rng, ground, rng.random() / 2)] * 2, ""
    text, font, size = line(rng, kind, span, alphabet)
    plain, spoilt = captions.pair(rng, text, font, size)
    if kind == "upside_down" or (kind == "foreign" and rng.random() < 0.2):
        return *[spoilt[::-1, ::-1]] * 2, ""
    return spoilt if kind == "foreign" else plain, spoilt, text if kind == "latin" else ""


def fitted(strip, inked, width, height):
    way = cv2.INTER_AREA if len(strip) > height else cv2.INTER_LINEAR
    scaled = cv2.resize(strip, (inked, height), interpolation=way)
    return cv2.copyMakeBorder(scaled, 0, 0, 0, width - inked, cv2.BORDER_CONSTANT, value=GREY)


def batch(rng, kinds, width, height, alphabet):
    """The original's input, the tuned network's, and the texts."""
    shown, spoilt, texts = [], [], []
    for kind in kinds:
        padded = (height, width) == (PADDED.height, PADDED.min_width)
        inked = rng.randint(width // 4, width) if padded else width
        plain, poor, text = example(rng, kind, inked / rng.uniform(*PITCH), alphabet)
        shown.append(fitted(plain, inked, width, PADDED.height))
        spoilt.append(fitted(poor, inked, width, height))
        texts.append(text)
    pictures = (torch.tensor(np.stack(each)).permute(0, 3, 1, 2) for each in (shown, spoilt))
    return *(each / 127.5 - 1 for each in pictures), texts


def misreading(network, spoilt, texts, letters):
    """The CTC loss, with the odds of a space raised as the reader raises them."""
    classes = [*range(len(letters) - 1), SPACE]
    scores = network(spoilt) @ network.matrix[:, classes] + network.bias[classes]
    scores[..., SPACE] += math.log(SPACE_ODDS)
    known = torch.tensor([set(text) <= letters.keys() for text in texts])
    labels = torch.tensor([letters.get(each, 1) for text in texts for each in text])
    steps, lengths = [scores.shape[1]] * len(texts), [len(text) for text in texts]
    chances = scores.log_softmax(2).transpose(0, 1)
    return (functional.ctc_loss(chances, labels, steps, lengths, 0, "none", True) * known).sum()


def straying(network, shown, spoilt):
    """How unlike the original's the answers are, and the hidden numbers that the triage reads."""
    with torch.no_grad():
        before = network(shown, original=True)
    after = network(spoilt)
    old, new = ((each @ network.matrix + network.bias).log_softmax(2) for each in (before, after))
    return (old.exp() * (old - new)).sum() + (after - before).square().mean(2).sum() / before.var()


def main(output):
    rng, network = random.Random(0), Differentiable(rapidocr_model("rec"))
    alphabet = network.alphabet
    letters = {letter: n for n, letter in enumerate([*alphabet[:LATIN_CLASSES], " "])}
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, STEPS, pct_start=0.05)
    running = 0
    for step in range(STEPS):
        height, width = rng.choice(HEIGHTS), rng.choice(WIDTHS)
        _, poor, texts = batch(rng, ["latin"] * (TAUGHT // width), width, height, alphabet)
        kinds = rng.choices(list(KEPT_SHARES), KEPT_SHARES.values(), k=KEPT // width)
        shown, spoilt, _ = batch(rng, kinds, width, height, alphabet)
        losses = misreading(network, poor, texts, letters), straying(network, shown, spoilt)
        optimiser.zero_grad()
        (losses[0] + IMITATION * losses[1]).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
        running += (torch.stack(losses).detach() - running) / min(step + 1, 100)
        if step % 100 == 0:
            print(step, running.numpy().round(1), flush=True)
    network.save(output)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
