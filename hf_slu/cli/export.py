"""`hf-slu export`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from hf_slu.cli.output import Row, print_rows


def export(
    model: Annotated[str, typer.Argument(help="A speech model's folder, or a Hub model.")],
    output: Annotated[Path, typer.Option(help="A new folder.")],
    int8: Annotated[
        bool, typer.Option("--int8", help="Round the weights to 8 bits: faster, and nearly as right.")
    ] = False,
    data: Annotated[
        str | None, typer.Option(help="Check the copy on these recordings. [default: synthetic sounds]")
    ] = None,
) -> None:
    """Make an ONNX copy of a model, and check it against the original."""
    from hf_slu.workflows.export import export

    print_rows([export(model, output, int8=int8, data=data)], _cells)


def _cells(summary: Row) -> Iterator[dict[str, str]]:
    for name, value in summary.items():
        is_small = isinstance(value, float) and value < 1
        yield {"copy": name.replace("_", " "), "": f"{value:.2g}" if is_small else str(value)}
