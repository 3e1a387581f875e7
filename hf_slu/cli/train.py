"""`hf-slu train`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from hf_slu.cli.output import Row, percent, print_rows


def train(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[RECIPE] [KEY=VALUE]...", help="A YAML recipe, and changes to it."),
    ] = None,
    data: Annotated[
        str | None, typer.Option(help="A manifest, a folder of splits, a prepared corpus or a Hub dataset.")
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(help="A Transformers speech encoder for the front end.")
    ] = None,
    output: Annotated[Path | None, typer.Option(help="The model's folder.")] = None,
    language: Annotated[str | None, typer.Option(help="A code such as fr, to spell digits out.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check and describe the stages only.")] = False,
) -> None:
    """Train a model from tagged recordings. The same command resumes a run that was stopped."""
    from hf_slu.workflows.processes import join_processes
    from hf_slu.workflows.train import train

    overrides = list(arguments or ())
    has_recipe = overrides and ("=" not in overrides[0] or Path(overrides[0]).is_file())
    recipe = overrides.pop(0) if has_recipe else None
    stages = train(
        recipe,
        data=data,
        encoder=encoder,
        output=output,
        language=language,
        overrides=overrides,
        dry_run=dry_run,
    )
    if join_processes().is_main_process:
        print_rows(stages, _cells)


def _cells(stage: Row) -> Iterator[dict[str, str]]:
    cells = {"stage": stage["stage"], "hours": f"{stage['hours']:,.2f}", "labels": str(len(stage["labels"]))}
    cells |= {name: f"{stage[name]:,}" for name in ("layers", "parameters", "epochs")}
    for title, name in (("WER", "wer"), ("CER", "cer"), ("u-CVER", "u_cver")):
        if name in stage:
            cells[title] = percent(stage[name])
    yield cells
