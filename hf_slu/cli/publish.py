"""`hf-slu publish`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from hf_slu.cli.options import named
from hf_slu.cli.output import print_rows
from hf_slu.errors import SLUError


def publish(
    model: Annotated[Path, typer.Argument(help="A model folder of any kind.")],
    repo_id: Annotated[str, typer.Argument(help="OWNER/NAME, or NAME under your own account.")],
    private: Annotated[bool, typer.Option("--private/--public", help="Who can read it.")] = True,
    revision: Annotated[str | None, typer.Option(help="A branch. [default: main]")] = None,
    message: Annotated[str | None, typer.Option(help="Of the commit.")] = None,
    scores: Annotated[
        list[str] | None,
        typer.Option(
            help="DATA_NAME=FILE, with what `score --json` printed on its test split, for the card."
        ),
    ] = None,
    token: Annotated[str | None, typer.Option(help="[default: that of `hf auth login`, or HF_TOKEN]")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list the files.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="On a terminal, do not ask first.")] = False,
) -> None:
    """List a model's files, and upload them to the Hub."""
    from hf_slu.workflows.publish import publish

    summary = publish(
        model,
        repo_id,
        private=private,
        revision=revision,
        token=token,
        commit_message=message,
        scores={name: _read_scores(path) for name, path in named("--scores", scores, Path).items()},
        dry_run=dry_run,
        confirm=lambda: yes or not sys.stdin.isatty() or typer.confirm("Send them?", abort=True, err=True),
    )
    print_rows([summary], lambda _: [])
    if sys.stdout.isatty() and summary["url"]:  # A table would break it across lines.
        print(f"{summary['url']}\nrevision {summary['revision']}")


def _read_scores(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        raise SLUError(f"{path}: not what `hf-slu score --json` prints") from None
