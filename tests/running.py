"""Running `hf-slu` inside the test's process, which saves importing Transformers again."""

import io
import json
import logging
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest import mock

import pytest

from hf_slu.cli import main


class Run(NamedTuple):
    status: int
    rows: list
    errors: str


def hf_slu_command(*arguments):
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
