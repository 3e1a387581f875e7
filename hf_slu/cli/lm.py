"""`hf-slu lm`."""

from pathlib import Path
from typing import Annotated

import typer

from hf_slu.cli.options import named
from hf_slu.cli.output import print_rows


def lm(
    model: Annotated[str, typer.Argument(help="A model folder, or a Hub model with --output.")],
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            help="Tagged text or data; or one domain, ARPA or KenLM binary file. None keeps the n-grams."
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option(help="Change a copy in this new folder, not the model.")
    ] = None,
    validation: Annotated[
        str | None,
        typer.Option(
            help="Recordings to tune and calibrate on. [default: a source folder's validation split]"
        ),
    ] = None,
    order: Annotated[int, typer.Option(help="Of the n-grams.")] = 5,
    prune: Annotated[
        list[int] | None,
        typer.Option(help="Drop n-grams seen this often or less. Repeat it for bigrams, trigrams and so on."),
    ] = None,
    numbers: Annotated[
        bool | None, typer.Option(help="Make numbers a class. [default: yes, unless validation says no]")
    ] = None,
    classes: Annotated[
        list[str] | None, typer.Option("--class", help="LABEL=FILE with all its values, or LABEL=digits.")
    ] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", help="NAME=NUMBER, such as weight=0.8.")
    ] = None,
    export: Annotated[Path | None, typer.Option(help="Write the n-grams to this ARPA file.")] = None,
) -> None:
    """Make a model's language model again, or tune it."""
    from hf_slu.workflows.lm import lm

    summary = lm(
        model,
        sources or [],
        output,
        validation=validation,
        order=order,
        prune=prune or (),
        numbers=numbers,
        classes=named("--class", classes, str),
        settings=named("--set", settings, float),
        export=export,
    )
    print_rows([summary], lambda row: ({"name": name, "value": str(value)} for name, value in row.items()))
