"""Ways to run the package: as a command, in a new process, and on two threads."""

import io
import json
import logging
import subprocess
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest import mock

import pytest

from hf_slu.cli import main


class Run(NamedTuple):
    status: int
    rows: list
    errors: str


def hf_slu_command(*arguments):
    """Run `hf-slu` inside the test's process, which saves importing Transformers again."""
    with (
        mock.patch.object(logging.getLogger("hf_slu"), "handlers", []),
        redirect_stdout(io.StringIO()) as output,
        redirect_stderr(io.StringIO()) as errors,
        pytest.raises(SystemExit) as stopped,
    ):
        main([str(argument) for argument in arguments])
    return Run(
        stopped.value.code, [json.loads(line) for line in output.getvalue().splitlines()], errors.getvalue()
    )


def run_python(code, *arguments, **options):
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@contextmanager
def on_two_threads():
    """As users have, here and in new processes. The suite itself runs on one."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        with mock.patch.dict("os.environ", OMP_NUM_THREADS="2"):
            yield
    finally:
        torch.set_num_threads(threads)
