"""`framegrep schedule`: run `index` every night, as a `framegrep.toml` says."""

import datetime
import os
import re
import shutil
import stat
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from framegrep.cli.commands.index import parse_seconds
from framegrep.cli.configured import defaults, parsed, variables_in
from pipeline.errors import UsageError

SECRETS = (
    *("ELASTICSEARCH_API_KEY", "ELASTICSEARCH_USERNAME", "ELASTICSEARCH_PASSWORD"),
    *("ELASTICSEARCH_CA_FILE", "AWS_ENDPOINT_URL", "AWS_PROFILE", "AWS_ACCESS_KEY_ID"),
    *("AWS_SECRET_ACCESS_KEY", "FRAMEGREP_WEBHOOK"),
)


def command(
    context: typer.Context,
    at: Annotated[str, typer.Option(metavar="HH:MM", help="The time of day.")] = "02:00",
    stop_after: Annotated[
        str | None, typer.Option(metavar="TIME", help="End each run after this long, such as 6h.")
    ] = None,
    scheduler: Annotated[
        Literal["systemd", "cron"] | None,
        typer.Option("--with", help="By default systemd, if its timers run while you are away."),
    ] = None,
    name: Annotated[
        str, typer.Option("--name", metavar="NAME", help="Tells several schedules apart.")
    ] = "nightly",
    print_: Annotated[bool, typer.Option("--print", help="Show it, and install nothing.")] = False,
    list_: Annotated[bool, typer.Option("--list", help="List the installed ones.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Remove the one of this name.")] = False,
) -> None:
    """Run `index` every night with the settings in framegrep.toml, by systemd or cron."""
    from jobs import schedule as schedules

    if print_ + list_ + remove > 1:
        raise UsageError("give only one of --print, --list and --remove")
    if list_:
        for entry in schedules.installed():
            print(f"{entry.name:12} {entry.at}  {entry.scheduler:8} {entry.folder}")
        return
    if remove:
        schedules.remove(name)
        print(f"Removed {name}.", file=sys.stderr)
        return

    if not context.params["config"]:
        raise UsageError("there is no framegrep.toml here; write one with paths = ['/your/videos']")
    config = Path(context.params["config"]).absolute()
    secrets = Path(context.params["env_file"] or config.with_name("framegrep.env")).absolute()
    words = (*_program(), *_index(config, stop_after), "--env-file", str(secrets))
    schedule = schedules.Schedule(name, _time_of_day(at), config.parent, words)
    scheduler = scheduler or schedules.usual_scheduler()
    _prepare(secrets)
    if print_ and scheduler == "cron":
        print(schedule.cron_line())
    elif print_:
        print("\n".join(f"# {file}\n{text}" for file, text in schedule.units().items()), end="")
    else:
        schedules.install(schedule, scheduler)
        print(f"{scheduler} will run {name} every day at {schedule.at:%H:%M}.", file=sys.stderr)
        if scheduler == "systemd" and not schedules.timers_run_unattended():
            print("To run it while you are logged out: loginctl enable-linger", file=sys.stderr)


def _program() -> tuple[str, ...]:
    """This framegrep, with a PATH on which it finds the Tesseract that it finds now."""
    tesseract = shutil.which("tesseract")
    folders = [str(Path(tesseract).absolute().parent)] if tesseract else []
    path = ":".join(dict.fromkeys([*folders, "/usr/bin", "/bin"]))
    return "/usr/bin/env", f"PATH={path}", str(Path(sys.argv[0]).absolute())


def _index(config: Path, stop_after: str | None) -> list[str]:
    """The arguments of the nightly run. Its settings are checked now, while someone is there."""
    settings = defaults(config, "index")
    if not settings.get("paths"):
        raise UsageError(f"{config} does not say what to index; add paths = ['/your/videos']")
    parsed("index").make_context("index", [], default_map=settings)
    parse_seconds("stop-after", stop_after or settings.get("stop_after"))
    # A limit from the file stays in the file, so that editing it there takes effect.
    is_own = stop_after not in (None, settings.get("stop_after"))
    return ["index", "--config", str(config), *([f"--stop-after={stop_after}"] if is_own else [])]


def _prepare(secrets: Path) -> None:
    """Make the environment file if there is none, and say what it lacks of this environment."""
    if not secrets.exists():
        try:
            secrets.touch(mode=0o600)
        except OSError as error:
            raise UsageError(f"cannot make {secrets}: {error.strerror}; see --env-file") from error
        secrets.write_text("".join(f"# {name}=''\n" for name in SECRETS))
    variables = variables_in(secrets)
    if variables and secrets.stat().st_mode & stat.S_IROTH:
        raise UsageError(f"other users can read {secrets}; close it with chmod 600")
    if lacking := [name for name in SECRETS if name in os.environ and name not in variables]:
        print(f"The run will not have {', '.join(lacking)}; add to {secrets}.", file=sys.stderr)


def _time_of_day(text: str) -> datetime.time:
    plain = re.sub(r"\s", "", text).replace(".", ":")
    for spelling in ("%H:%M", "%H:%M:00", "%I:%M%p", "%I%p"):
        try:
            return datetime.datetime.strptime(plain, spelling).time()
        except ValueError:
            continue
    raise UsageError(f"--at is {text!r}; give a time of day, such as 02:00")
