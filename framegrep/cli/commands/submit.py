"""`framegrep submit`: run `index` on a Ray cluster, from anywhere."""

import inspect
import sys
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

import typer

from framegrep.cli.commands import index
from framegrep.cli.configured import option_name, parsed
from framegrep.cli.options import option_group
from pipeline.errors import UsageError
from pipeline.printable import printable
from pipeline.sources import is_url

Paths = Annotated[
    list[str] | None,
    typer.Argument(metavar="PATH_OR_URL", help="s3:// URLs, or paths as the nodes see them."),
]


def _job(text: str, *names: str, **details: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="The job", **details)


def _index_values(**values: Any) -> dict[str, Any]:
    return values


# Every option of `index` but --ray. Attaching to a job needs no paths.
_index_values.__dict__["__signature__"] = inspect.Signature(
    [
        parameter.replace(
            kind=parameter.KEYWORD_ONLY,
            annotation=Paths if name == "paths" else parameter.annotation,
            default=None if name == "paths" else parameter.default,
        )
        for name, parameter in inspect.signature(index.command).parameters.items()
        if name not in ("ray", "context")
    ]
)


@option_group("values", _index_values)
def command(
    address: Annotated[
        str, _job("The cluster's dashboard.", metavar="URL", envvar="RAY_API_SERVER_ADDRESS")
    ] = "http://127.0.0.1:8265",
    detach: Annotated[bool, _job("Print the job's id and leave it running.", "--detach")] = False,
    attach: Annotated[str | None, _job("Follow a job's log to its end.", metavar="ID")] = None,
    stop: Annotated[str | None, _job("Stop a job, keeping what is done.", metavar="ID")] = None,
    list_: Annotated[bool, _job("List the cluster's jobs.", "--list")] = False,
    env: Annotated[
        list[str] | None, _job("Pass this environment variable to the job.", metavar="NAME")
    ] = None,
    *,
    values: dict[str, Any],
) -> None:
    """Run `index` on a Ray cluster, follow its log, and exit as it does."""
    from jobs.submit import Jobs

    if sum(map(bool, (detach, attach, stop, list_))) > 1:
        raise UsageError("give only one of --detach, --attach, --stop and --list")
    if list_:
        for job in Jobs(address).list():
            print(f"{job.id}  {job.state:9}  {printable(job.command)}")
        return
    if stop:
        print(f"{stop} {'is stopping' if Jobs(address).stop(stop) else 'had already ended'}")
        return
    if attach:
        jobs, job_id = Jobs(address), attach
    else:
        arguments, files = _command_line(values)
        jobs = Jobs(address)
        job_id = jobs.submit(arguments, files, env or ())
        print(job_id, flush=True)
    if detach:
        return
    try:
        raise typer.Exit(jobs.follow(job_id, _show))
    except KeyboardInterrupt:
        print(f"The job goes on: framegrep submit --attach (or --stop) {job_id}", file=sys.stderr)
        raise


def _command_line(values: dict[str, Any]) -> tuple[list[str], dict[str, Path]]:
    """The arguments for `index` there, and the options whose files have to go with them."""
    paths = values.pop("paths")
    if not paths:
        raise UsageError("name the videos to index, or give --attach, --stop or --list")
    for location in (*paths, values["store"]):
        if not (is_url(location) or PurePosixPath(location).is_absolute()):
            raise UsageError(
                f"{location} is a relative path; on a cluster, the videos and --store must be "
                "s3:// URLs or absolute paths that every node sees"
            )
    arguments, files = [], {}
    for parameter in parsed("index").params:
        option, value = f"--{option_name(parameter)}", values.get(parameter.name)
        if value is None or value == parameter.default:
            continue
        if isinstance(value, Path):
            files[option] = value
        elif value is True:
            arguments.append(option)
        else:
            arguments += [f"{option}={item}" for item in (value if parameter.multiple else [value])]
    if any("@" in argument for argument in arguments if argument.startswith("--elasticsearch=")):
        raise UsageError("--elasticsearch holds a password; put it in the head node's environment")
    return [*arguments, *paths], files


def _show(text: str) -> None:
    print(
        "\n".join(map(printable, text.expandtabs().split("\n"))),
        end="",
        file=sys.stderr,
        flush=True,
    )
