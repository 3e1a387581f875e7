"""`hf-slu train-themes`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from hf_slu.cli.output import Row, percent, print_rows


def train_themes(
    data: Annotated[
        str, typer.Option(help="A manifest, splits or a dataset; with --themes, also a folder of recordings.")
    ],
    output: Annotated[Path, typer.Option(help="The classifier's folder.")],
    asr: Annotated[str | None, typer.Option(help="A recogniser, to learn from what it hears too.")] = None,
    themes: Annotated[Path | None, typer.Option(help="A table with the columns file and theme.")] = None,
    method: Annotated[
        list[str] | None, typer.Option(help="Methods to compare, such as ngrams,bridge; or all.")
    ] = None,
    language: Annotated[str | None, typer.Option(help="A code such as fr, to spell digits out.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="For the folds and the networks.")] = 0,
) -> None:
    """Train a classifier of utterances' intents or conversations' themes."""
    from hf_slu.workflows.train_themes import train_themes

    summary = train_themes(
        data, output, asr=asr, themes=themes, method=method or (), language=language, seed=seed
    )
    print_rows([summary], _cells)


def _cells(summary: Row) -> Iterator[dict[str, str]]:
    for method, accuracy in (summary["validation"] or {summary["method"]: None}).items():
        yield {
            "method": method,
            "validation accuracy": percent(accuracy),
            "": "kept" if method == summary["method"] else "",
        }
