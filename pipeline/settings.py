"""What the user may choose about reading."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from pipeline.errors import UsageError

Effort = Literal["fast", "normal", "thorough"]
Device = Literal["cpu", "cuda"]
DetectorName = Literal["neural", "edges", "mser"]
Enhancement = Literal["none", "poisson", "clahe"]
Region = tuple[float, float, float, float]

WHOLE_FRAME: Region = (0.0, 0.0, 1.0, 1.0)
READER_VERSION = 3
"""Raised when the same settings would give better rows, so that stored ones show as stale."""


@dataclass(frozen=True, kw_only=True)
class ReadSettings:
    """How to read. Everything here but `device` can change the rows."""

    effort: Effort = "normal"
    region: Region = WHOLE_FRAME
    """Left, top, right and bottom, as fractions of the frame."""
    languages: tuple[str, ...] = ()
    """ISO 639-1 codes. Latin, Chinese and Japanese need none."""
    models: Path | None = None
    vocabulary: Path | None = None
    detector: DetectorName = "neural"
    enhance: Enhancement = "none"
    device: Device = "cpu"

    def __post_init__(self) -> None:
        for name, choices in (
            ("effort", Effort),
            ("detector", DetectorName),
            ("enhance", Enhancement),
            ("device", Device),
        ):
            if (value := getattr(self, name)) not in get_args(choices):
                raise UsageError(f"{name} is {value!r}; use one of {', '.join(get_args(choices))}")
        left, top, right, bottom = self.region
        if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
            raise UsageError(
                f"region is {self.region}; give LEFT,TOP,RIGHT,BOTTOM as fractions from 0 to 1, "
                "such as 0,0.7,1,1 for the bottom of the frame"
            )
