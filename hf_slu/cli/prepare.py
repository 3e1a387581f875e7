"""`hf-slu prepare`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

_CORPORA = (
    "A corpus (media, portmedia, ester1, ester2, quaero, etape, epac, repere, decoda, slurp, slue, massive) "
    "or a format (transcriber, stm, kaldi, speechbrain, nemo, audiofolder, conll)."
)


def prepare(
    corpus: Annotated[str, typer.Argument(help=_CORPORA)],
    source: Annotated[Path, typer.Argument(help="Its folder, or one of its files.")],
    output: Annotated[Path, typer.Argument(help="A new folder.")],
    audio: Annotated[Path | None, typer.Option(help="The recordings' folder, if not under SOURCE.")] = None,
    language: Annotated[
        str | None, typer.Option(help="A code such as fr. For PORTMEDIA and MASSIVE, the part to convert.")
    ] = None,
    split: Annotated[str | None, typer.Option(help="Put everything in this one split.")] = None,
    themes: Annotated[Path | None, typer.Option(help="A table of each recording's theme (DECODA).")] = None,
    text_column: Annotated[str | None, typer.Option(help="The manifest column that holds the text.")] = None,
    workers: Annotated[int | None, typer.Option(help="Threads that cut audio. [default: all cores]")] = None,
) -> None:
    """Convert a corpus into a folder that datasets.load_dataset and train open."""
    from rich.console import Console
    from rich.table import Column, Table

    from hf_slu.workflows.prepare import prepare

    summaries = prepare(
        corpus,
        source,
        output,
        audio=audio,
        language=language,
        split=split,
        themes=themes,
        text_column=text_column,
        workers=workers,
    )
    if not sys.stdout.isatty():
        for name, summary in summaries.items():
            notes = {"skipped": summary.skipped, "repaired": summary.repaired}
            print(json.dumps({"split": name, **summary.figures(), **notes}))
        return
    rows = {
        name: each.figures() | {"skipped": sum(each.skipped.values())} for name, each in summaries.items()
    }
    table = Table("split", *(Column(title, justify="right") for title in next(iter(rows.values()))), box=None)
    for name, figures in rows.items():
        table.add_row(name, *(f"{x:,.2f}" if isinstance(x, float) else f"{x:,}" for x in figures.values()))
    Console().print(table)
