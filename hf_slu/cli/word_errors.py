"""`hf-slu word-errors`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from hf_slu.cli.output import print_rows


def word_errors(
    hypotheses: Annotated[Path, typer.Argument(help="A CTM file, or a manifest whose rows have `words`.")],
    output: Annotated[Path, typer.Option(help="The new detector's folder, or the file of scored words.")],
    reference: Annotated[
        str | None, typer.Option(help="Fit a detector against this STM file, TRN file, manifest or data.")
    ] = None,
    detector: Annotated[Path | None, typer.Option(help="Score the words with this detector.")] = None,
    audio: Annotated[
        Path | None, typer.Option(help="The folder of a CTM file's recordings. [default: the file's own]")
    ] = None,
    text: Annotated[
        str | None, typer.Option(help="The text of the recogniser's language model, or its ARPA file.")
    ] = None,
    split: Annotated[str, typer.Option(help="The reference's split, if it has several.")] = "validation",
    language: Annotated[str | None, typer.Option(help="Spell numbers out in this language.")] = None,
    method: Annotated[
        str | None, typer.Option(help="posterior, logistic, network or crf. [default: chosen on the data]")
    ] = None,
    embeddings: Annotated[
        list[str] | None,
        typer.Option(help="A word2vec or GloVe file, a text encoder, cbow or skipgram. May be repeated."),
    ] = None,
    fusion: Annotated[
        str | None, typer.Option(help="concatenation, pca, autoencoder or denoising. [default: the first]")
    ] = None,
    prosody: Annotated[str | None, typer.Option(help="none, timing or pitch. [default: timing]")] = None,
) -> None:
    """Give calibrated confidences to another recogniser's words."""
    from hf_slu.workflows.word_errors import word_errors

    summary = word_errors(
        hypotheses,
        output,
        reference=reference,
        detector=detector,
        audio=audio,
        text=text,
        split=split,
        language=language,
        method=method,
        embeddings=embeddings,
        fusion=fusion,
        prosody=prosody,
    )
    print_rows([summary], lambda row: ({"name": name, "value": json.dumps(row[name])} for name in row))
