"""The `hf-slu` command: a thin layer over the Python API.

Each command imports its workflow when it runs, so that `--help` answers at once.
"""

import atexit
import gc
import logging
import sys

import typer

from hf_slu.cli import (
    adapt,
    calibrate,
    export,
    lm,
    predict,
    prepare,
    publish,
    report,
    score,
    synthesize,
    train,
    train_tagger,
    train_themes,
    word_errors,
)
from hf_slu.errors import SLUError
from hf_slu.progress import console

app = typer.Typer(
    help="End-to-end spoken language understanding: audio in, concepts out.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    prepare.prepare,
    synthesize.synthesize,
    train.train,
    adapt.adapt,
    train_tagger.train_tagger,
    train_themes.train_themes,
    lm.lm,
    calibrate.calibrate,
    predict.predict,
    score.score,
    report.report,
    word_errors.word_errors,
    export.export,
    publish.publish,
):
    app.command()(command)


class _AboveProgressBar(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.print(record.getMessage())


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:  # In a process of its own, skip collecting among Transformers' many objects.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    logger = logging.getLogger("hf_slu")
    logger.handlers = [_AboveProgressBar()]
    logger.setLevel(logging.INFO)
    try:
        app(arguments, prog_name="hf-slu")
    except (SLUError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)  # The console is quiet in all but the main process.
        sys.exit(2)
