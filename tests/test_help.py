"""What the command says of itself."""

import pkgutil
import re
import tomllib
from pathlib import Path

import pytest
from typer.testing import CliRunner

from framegrep.cli import commands
from framegrep.cli.app import build
from framegrep.cli.configured import parsed

NAMES = [module.name for module in pkgutil.iter_modules(commands.__path__)]


def test_the_overview_lists_every_command(cli):
    assert sorted(re.findall(r"^│ ([a-z]+)  ", cli("--help").stdout, re.MULTILINE)) == NAMES


def test_the_version_is_the_package_s(cli):
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    assert cli("--version").stdout == f"framegrep {project['version']}\n"


@pytest.mark.parametrize("name", NAMES)
def test_help_speaks_of_values_and_not_of_python_s_types(name):
    text = CliRunner().invoke(build([name]), [name, "-h"], env={"COLUMNS": "200"}).output

    assert "--config" in text
    assert re.findall(r"<[a-z\[\] ]+>|\]\.\.\.\]|\.\.\.\}", text) == []
    numbers = set(re.findall(r"(--[\w-]+) +N ", text))
    for option in parsed(name).params:
        if numbers & set(option.opts):
            assert re.search(r"int|float", str(option.type_descriptor.annotation)), option.opts


def test_a_mistyped_command_gets_a_suggestion(cli):
    assert "'search'" in cli("serach", "ferry", code=2).stderr


def test_a_command_runs_after_a_double_dash(cli):
    assert "no store" in cli("--", "status", code=4).stderr
