"""From strips of one line to its text."""

import numpy as np

from pipeline.errors import UsageError
from pipeline.recognise.languages import LATIN, packs_for, wanted
from pipeline.recognise.network import Look, Network
from pipeline.recognise.paddle import PaddleRecogniser
from pipeline.recognise.transcript import Character, Recogniser, Transcript
from pipeline.recognise.vocabulary import Vocabulary
from pipeline.runtime import QUANTISED, PictureModel, builtin_model, check_device, own_model
from pipeline.settings import ReadSettings

__all__ = ["Character", "Recogniser", "Transcript", "check_settings", "load_recogniser"]

BLANK_STRIP = np.zeros((64, 64), np.uint8)


def check_settings(settings: ReadSettings) -> None:
    """Raise, before any work starts, if this machine lacks something that the settings name."""
    check_device(settings.device)
    load_recogniser(settings)
    if settings.models is None:
        return
    detector, recogniser = own_model(settings, "det"), own_model(settings, "rec")
    if not (detector or recogniser):
        raise UsageError(
            f"--models {settings.models} holds no PP-OCR model; it takes .onnx files with "
            '"det" or "rec" in their own name or their folder\'s'
        )
    if detector:
        _check_output(PictureModel(detector, settings.device), "detector", dimensions=4)
    if recogniser:
        _check_output(PictureModel(recogniser, settings.device), "recogniser", dimensions=3)
        Network(PictureModel(recogniser, settings.device)).look(BLANK_STRIP, Look())


def _check_output(model: PictureModel, name: str, dimensions: int) -> None:
    if len(model.session.get_outputs()[0].shape) != dimensions:
        raise UsageError(f"{model.path} is not a PP-OCR text {name}")


def load_recogniser(settings: ReadSettings) -> Recogniser:
    """The recogniser that the settings name. Its models are loaded on first use."""
    own = own_model(settings, "rec")
    paddle = PaddleRecogniser(
        Network(PictureModel(own or builtin_model("rec", settings.device), settings.device)),
        tuned=None if own else Network(PictureModel(QUANTISED["tuned"], "cpu")),
        enhancement=settings.enhance,
        vocabulary=Vocabulary.load(settings.vocabulary) if settings.vocabulary else None,
    )
    if not wanted(settings.languages):
        return paddle
    from pipeline.recognise.libtesseract import installed_packs, library
    from pipeline.recognise.tesseract import Polyglot, TesseractRecogniser

    packs = packs_for(settings.languages, installed_packs())
    library()
    return Polyglot(
        paddle, TesseractRecogniser(packs), latin=own is not None or not LATIN.isdisjoint(packs)
    )
