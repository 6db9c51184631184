"""Help in the words of a shell. Typer's own shows Python's types, such as `<list[str]>`."""

from typing import Any

from typer.core import TyperCommand, TyperGroup


class _Plain:
    def format_help(self: Any, context: Any, formatter: Any) -> None:
        for parameter in self.get_params(context):
            label = _label(parameter) if parameter.param_type_name == "option" else ""
            parameter.display_type_rich = lambda ctx, label=label: label
        super().format_help(context, formatter)  # type: ignore[misc]


class PlainCommand(_Plain, TyperCommand):
    pass


class PlainGroup(_Plain, TyperGroup):
    pass


def _label(option: Any) -> str:
    if option.is_flag or option.metavar:
        return str(option.metavar or "")
    return "|".join(option.type_descriptor.choices or ["N"])
