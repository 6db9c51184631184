"""Runs `framegrep index` on a cluster's head node, through Ray's Jobs API."""

import asyncio
import logging
import os
import secrets
import shlex
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

from pipeline.errors import FramegrepError, UsageError

PASSED_VARIABLES = ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_REGION", "AWS_DEFAULT_REGION")
"""No secret is among them, since Ray writes a job's variables into its logs."""
STOP_SECONDS = 60
"""For a stopped run to commit and write its report. Ray would kill it after 3."""
PREFIX = "framegrep-"
EXIT_STOPPED, EXIT_NOT_FOUND = 130, 127


@dataclass(frozen=True)
class Job:
    id: str
    state: str
    command: str


class Jobs:
    """The runs on one cluster. Its token comes from RAY_AUTH_TOKEN or `~/.ray/auth_token`."""

    def __init__(self, address: str) -> None:
        from ray.job_submission import JobSubmissionClient

        if not address.startswith(("http://", "https://")) or "@" in address:
            raise UsageError("the address must be the dashboard's URL, such as http://head:8265")
        self.address = address
        logging.getLogger("ray").setLevel(logging.ERROR)
        # Ray prefers this variable, and RAY_ADDRESS, to the address that it is given.
        with self._asking(), patch.dict(os.environ, RAY_API_SERVER_ADDRESS=address):
            self._client = JobSubmissionClient(address)

    def submit(
        self,
        arguments: Sequence[str],
        files: Mapping[str, Path] | None = None,
        variables: Iterable[str] = (),
    ) -> str:
        """Start `framegrep index ARGUMENTS`, and return the job's id.

        `files` are options, such as `--manifest`, whose local file or folder goes with the job.
        `variables` are copied from this environment into the job's.
        """
        environment = {name: os.environ[name] for name in PASSED_VARIABLES if name in os.environ}
        for name in variables:
            if name not in os.environ:
                raise UsageError("--env takes the name of a variable that is set here")
            environment[name] = os.environ[name]
        environment["RAY_JOB_STOP_WAIT_TIME_S"] = str(STOP_SECONDS)
        # Only a node that gets a worker needs the job's files.
        runtime: dict[str, Any] = {"env_vars": environment, "config": {"eager_install": False}}
        with tempfile.TemporaryDirectory() as folder, self._asking():
            sent = [_pack(option, file, Path(folder)) for option, file in (files or {}).items()]
            if sent:
                runtime["working_dir"] = folder
            return str(
                self._client.submit_job(
                    submission_id=f"{PREFIX}{time.strftime('%Y%m%d-%H%M')}-{secrets.token_hex(2)}",
                    entrypoint=shlex.join(["framegrep", "index", "--ray=auto", *sent, *arguments]),
                    runtime_env=runtime,
                )
            )

    def follow(self, job_id: str, show: Callable[[str], object]) -> int:
        """Pass the job's log to `show`, from its start to its end, and return its exit code."""

        async def tail() -> None:
            async for text in self._client.tail_job_logs(job_id):
                show(text)

        self._check_known(job_id)
        with self._asking(f"; the job may still be running: framegrep submit --attach {job_id}"):
            asyncio.run(tail())
            while not (job := self._client.get_job_info(job_id)).status.is_terminal():
                time.sleep(1)  # a proxy may close a quiet connection before the job has ended
        if job.status == "STOPPED":
            return EXIT_STOPPED
        if job.driver_exit_code == EXIT_NOT_FOUND:
            raise FramegrepError("framegrep is not on the PATH that the head node started Ray with")
        if job.status == "FAILED" and job.driver_exit_code not in (2, 3, 4, EXIT_STOPPED):
            raise FramegrepError(f"the job {job_id} died; submit it again to resume. {job.message}")
        return job.driver_exit_code or 0

    def stop(self, job_id: str) -> bool:
        """Ask a job to stop; what it has finished is kept. False if it had already ended."""
        self._check_known(job_id)
        with self._asking():
            return bool(self._client.stop_job(job_id))

    def list(self) -> list[Job]:
        with self._asking():
            jobs = sorted(self._client.list_jobs(), key=lambda job: job.start_time or 0)
        return [
            Job(job.submission_id, job.status.value.lower(), job.entrypoint)
            for job in jobs
            if job.submission_id and job.submission_id.startswith(PREFIX)
        ]

    def _check_known(self, job_id: str) -> None:
        if job_id not in [job.id for job in self.list()]:
            raise UsageError(f"{self.address} has no job {job_id}; see framegrep submit --list")

    @contextmanager
    def _asking(self, remedy: str = "") -> Iterator[None]:
        from aiohttp import ClientError
        from ray.exceptions import AuthenticationError

        try:
            yield
        except AuthenticationError as error:
            raise FramegrepError(
                f"Ray at {self.address} needs the cluster's token; put it in RAY_AUTH_TOKEN "
                "(`ray get-auth-token` on the head node prints it). If the cluster runs with "
                "RAY_AUTH_MODE=disabled, set that here too"
            ) from error
        except (OSError, ClientError) as error:
            remedy = remedy or "; `ray dashboard cluster.yaml` opens a tunnel to it"
            raise FramegrepError(f"cannot reach Ray at {self.address}{remedy}") from error
        except RuntimeError as error:
            raise FramegrepError(f"Ray at {self.address} said: {error}{remedy}") from error


def _pack(option: str, source: Path, folder: Path) -> str:
    """Copy an option's file or folder among the job's files, and return the option for there."""
    name = Path(option.lstrip("-"), source.name)
    (folder / name.parent).mkdir()
    try:
        (shutil.copytree if source.is_dir() else shutil.copyfile)(source, folder / name)
    except OSError as error:
        raise UsageError(f"cannot read {source}: {error.strerror or error}") from error
    return f"{option}={name.as_posix()}"
