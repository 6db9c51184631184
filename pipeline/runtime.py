"""Opening ONNX models on the device that the user chose."""

import re
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from pipeline.errors import FramegrepError, UsageError
from pipeline.settings import Device, ReadSettings

Session = Any
"""An `onnxruntime.InferenceSession`; that package ships no types."""

MODELS = Path(__file__).parent / "models"
QUANTISED = {stage: MODELS / f"{stage}.onnx" for stage in ("det", "rec", "tuned")}
PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
PROVIDER_OPTIONS = {"cpu": {}, "cuda": {"cudnn_conv_algo_search": "HEURISTIC"}}
LEAST_SIDE_ON_GPU = 256
ERRORS_ONLY = 3
NO_CUDA = (
    "--device cuda needs ONNX Runtime's CUDA provider and a GPU that it can use. "
    "Install onnxruntime-gpu in place of onnxruntime, or use --device cpu"
)


def rapidocr_model(stage: str) -> Path:
    """A model that rapidocr ships, found without the cost of importing that package."""
    spec = find_spec("rapidocr")
    if spec is None or spec.origin is None:
        raise FramegrepError("the OCR models are missing: rapidocr is not installed")
    return Path(spec.origin).parent / "models" / f"PP-OCRv6_{stage}_small.onnx"


def own_model(settings: ReadSettings, stage: str) -> Path | None:
    """The user's "det" or "rec" model, known as PP-OCR's are: by its name or its folder's."""
    if (folder := settings.models) is None:
        return None
    found = [
        path
        for path in sorted(folder.rglob("*.onnx"))
        if stage in re.split("[^a-z]", str(folder.name / path.relative_to(folder)).lower())
    ]
    if len(found) > 1:
        names = ", ".join(str(path.relative_to(folder)) for path in found)
        raise UsageError(f"--models {folder} holds several {stage} models ({names}); keep one")
    return found[0] if found else None


def builtin_model(stage: str, device: Device) -> Path:
    """CUDA has no kernels for the 8-bit models, so it runs the originals."""
    return QUANTISED[stage] if device == "cpu" else rapidocr_model(stage)


def check_device(device: Device) -> None:
    """Raise unless this machine's ONNX Runtime was built for the device."""
    if device == "cpu":
        return
    import onnxruntime

    if PROVIDERS[device] not in onnxruntime.get_available_providers():
        raise FramegrepError(NO_CUDA)


def open_session(model: Path, device: Device) -> Session:
    """Load a model to run on one thread, on that device and no other."""
    import onnxruntime

    check_device(device)
    if device == "cuda":
        onnxruntime.preload_dlls()  # CUDA and cuDNN, where pip installed them
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = ERRORS_ONLY
    # A memory plan is kept for every input shape, and nearly every input has a new shape.
    options.enable_mem_pattern = False
    if model in QUANTISED.values():  # Saved as they are to run; the optimiser would only delay.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    providers = [(PROVIDERS[device], PROVIDER_OPTIONS[device])]
    try:
        session = onnxruntime.InferenceSession(model, options, providers, enable_fallback=False)
    except Exception as error:  # onnxruntime's errors share no base class
        raise FramegrepError(f"cannot load the model {model}: {error}") from error
    # When CUDA's libraries fail to load, onnxruntime only logs it, and runs on the CPU.
    if PROVIDERS[device] not in session.get_providers():
        raise FramegrepError(NO_CUDA)
    return session


def as_batch(image: NDArray[Any]) -> NDArray[Any]:
    """A grey or BGR picture as PP-OCR's models take it: channels first, from -1 to 1."""
    if image.ndim == 2:
        image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
    return cv2.dnn.blobFromImage(image, 1 / 127.5, mean=(127.5,) * 3)


class PictureModel:
    """A PP-OCR model, loaded on first use."""

    def __init__(self, path: Path, device: Device) -> None:
        self.path = path
        self._device: Device = device

    @cached_property
    def session(self) -> Session:
        return open_session(self.path, self._device)

    @property
    def is_quantised(self) -> bool:
        return self.path in QUANTISED.values()

    def padded(self, side: int) -> int:
        """What to pad a side to. cuDNN's plan for a new shape costs as much as a hundred runs."""
        if self._device == "cpu":
            return side
        return max(LEAST_SIDE_ON_GPU, 1 << (side - 1).bit_length())

    def run(self, image: NDArray[Any]) -> NDArray[Any]:
        if self.is_quantised:
            layout = cv2.COLOR_GRAY2BGRA if image.ndim == 2 else cv2.COLOR_BGR2BGRA
            batch = cv2.cvtColor(image, layout)[None]
        else:
            batch = as_batch(image)
        answers = self.session.run(None, {self.session.get_inputs()[0].name: batch})
        return np.asarray(answers[0][0])
