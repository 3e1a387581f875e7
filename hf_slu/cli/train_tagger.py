"""`hf-slu train-tagger`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from hf_slu.cli.output import Row, percent, print_rows


def train_tagger(
    data: Annotated[
        str, typer.Option(help="Tagged sentences, a manifest, splits, a prepared corpus or a Hub dataset.")
    ],
    output: Annotated[Path, typer.Option(help="The tagger's folder.")],
    method: Annotated[str | None, typer.Option(help="crf or network. [default: crf]")] = None,
    encoder: Annotated[str | None, typer.Option(help="A Transformers text encoder for the network.")] = None,
    vectors: Annotated[Path | None, typer.Option(help="A text file of word vectors for the network.")] = None,
    fine_tune: Annotated[
        bool, typer.Option("--fine-tune", help="Train the encoder too; best on a GPU.")
    ] = False,
    nesting: Annotated[str, typer.Option(help="three-level or concatenated.")] = "three-level",
    language: Annotated[str | None, typer.Option(help="A code such as fr, to spell digits out.")] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="Passes over the data.")] = None,
) -> None:
    """Train a tagger, which finds concepts in text or in what a recogniser hears."""
    from hf_slu.workflows.train_tagger import train_tagger

    choices: dict[str, Any] = {"method": method, "nesting": nesting}
    summary = train_tagger(
        data,
        output,
        encoder=encoder,
        vectors=vectors,
        fine_tune=fine_tune,
        language=language,
        epochs=epochs,
        **choices,
    )
    print_rows([summary], _cells)


def _cells(summary: Row) -> Iterator[dict[str, str]]:
    cells = {"method": summary["method"], "sentences": f"{summary['sentences']:,}"}
    cells |= {name: str(len(summary[name])) for name in ("levels", "labels", "intents")}
    for title, name in (("F1", "f1"), ("CER", "cer"), ("intent accuracy", "intent_accuracy")):
        cells[title] = percent(summary[name])
    yield cells
