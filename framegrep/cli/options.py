"""The options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from pipeline.errors import UsageError
from pipeline.settings import DetectorName, Device, Effort, Enhancement, ReadSettings, Region

READING = "Reading"
SERVER = "Search server"

DEFAULT_STORE = "framegrep-store"

Store = Annotated[
    str, Option("--store", metavar="DIR|URL", help="The folder or s3:// URL that keeps the rows.")
]
Exact = Annotated[bool, Option("--exact", help="Leave out near matches.")]
Elasticsearch = Annotated[
    str | None,
    Option(
        "--elasticsearch",
        metavar="URL",
        help="Use this Elasticsearch or OpenSearch server in place of the embedded index.",
        rich_help_panel=SERVER,
    ),
]
IndexName = Annotated[
    str,
    Option(
        "--index-name", metavar="NAME", help="The index on that server.", rich_help_panel=SERVER
    ),
]


def _reading(text: str, **details: Any) -> Any:
    return Option(help=text, rich_help_panel=READING, case_sensitive=False, **details)


def _read_settings(
    *,
    effort: Annotated[
        Effort, _reading("fast for a first pass over a huge archive; thorough for exact frames.")
    ] = "normal",
    region: Annotated[
        str | None,
        _reading("Read only this part, in fractions: 0,0.7,1,1 is the bottom.", metavar="L,T,R,B"),
    ] = None,
    lang: Annotated[
        str,
        _reading("Languages besides Latin, Chinese and Japanese, such as ru,en.", metavar="CODES"),
    ] = "",
    vocabulary: Annotated[
        Path | None,
        _reading(
            "A word list that settles doubtful readings.",
            metavar="FILE",
            exists=True,
            dir_okay=False,
        ),
    ] = None,
    models: Annotated[
        Path | None,
        _reading("Other PP-OCR ONNX models.", metavar="DIR", exists=True, file_okay=False),
    ] = None,
    detector: Annotated[DetectorName, _reading("What finds the lines.")] = "neural",
    enhance: Annotated[Enhancement, _reading("Enhance faint pictures before reading.")] = "none",
    device: Annotated[Device, _reading("Where the models run.")] = "cpu",
) -> ReadSettings:
    return ReadSettings(
        effort=effort,
        region=_parse_region(region or "0,0,1,1"),
        languages=tuple(lang.lower().replace(",", " ").split()),
        vocabulary=vocabulary and vocabulary.absolute(),
        models=models and models.absolute(),
        detector=detector,
        enhance=enhance,
        device=device,
    )


def _parse_region(text: str) -> Region:
    try:
        left, top, right, bottom = map(float, text.split(","))
    except ValueError:
        raise UsageError(
            f"region is {text!r}; give LEFT,TOP,RIGHT,BOTTOM as four fractions, such as 0,0.7,1,1"
        ) from None
    return left, top, right, bottom


Command = Callable[..., None]


def option_group(name: str | None, build: Callable[..., object]) -> Callable[[Command], Command]:
    """Give a command the keyword options of `build`, and their result as its parameter `name`."""
    group = inspect.signature(build).parameters

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_group(**values: Any) -> None:
            built = build(**{option: values.pop(option) for option in group})
            command(**values, **({name: built} if name else {}))

        own = inspect.signature(command, eval_str=True).parameters
        parameters = [*(p for p in own.values() if p.name != name), *group.values()]
        with_group.__dict__["__signature__"] = inspect.Signature(parameters)
        with_group.__annotations__ = {p.name: p.annotation for p in parameters}
        return with_group

    return decorate


reading_options = option_group("settings", _read_settings)
