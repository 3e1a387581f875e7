"""`hf-slu prepare`."""

from pathlib import Path
from typing import Annotated

import typer

from hf_slu.cli.output import Row, print_rows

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
    print_rows(
        ({"split": name, **each.figures(), **each.note_counts()} for name, each in summaries.items()), _cells
    )


def _cells(row: Row) -> list[dict[str, str]]:
    counts = {name: row[name] for name in ("utterances", "speakers", "labels", "concepts", "intents")}
    counts["skipped"] = sum(row["skipped"].values())
    return [
        {"split": row["split"], "hours": f"{row['hours']:.2f}"} | {k: f"{n:,}" for k, n in counts.items()}
    ]
