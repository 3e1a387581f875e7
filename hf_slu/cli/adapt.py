"""`hf-slu adapt`."""

from pathlib import Path
from typing import Annotated

import typer

from hf_slu.cli.output import print_rows


def adapt(
    source: Annotated[
        str, typer.Argument(help="A YAML domain file, or tagged sentences: text or a manifest.")
    ],
    output: Annotated[Path, typer.Option(help="A new folder.")],
    base: Annotated[
        str | None,
        typer.Option(help="A pretrained CTC model. [default, for English: nvidia/parakeet-ctc-0.6b]"),
    ] = None,
    language: Annotated[
        str | None, typer.Option(help="A code such as fr. [default: the source's, or en]")
    ] = None,
) -> None:
    """Make a model from text alone, with no recording and no training."""
    from hf_slu.workflows.adapt import adapt

    summary = adapt(source, output, base=base, language=language)
    print_rows([summary], lambda row: [{name: "\n".join(names) for name, names in row.items()}])
