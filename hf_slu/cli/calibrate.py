"""`hf-slu calibrate`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from hf_slu.cli.output import Row, print_rows


def calibrate(
    model: Annotated[str, typer.Argument(help="A model folder, or a Hub model with --output.")],
    data: Annotated[
        str, typer.Argument(help="Tagged recordings that the network was not trained on, or data with some.")
    ],
    output: Annotated[
        Path | None, typer.Option(help="Change a copy in this new folder, not the model.")
    ] = None,
    false_accept: Annotated[
        float | None, typer.Option(help="The cost of accepting a wrong result. [default: as before, or 1]")
    ] = None,
    false_reject: Annotated[
        float | None, typer.Option(help="The cost of rejecting a right result. [default: as before, or 1]")
    ] = None,
    decision: Annotated[
        str, typer.Option(help="How to decide: auto, threshold, tree or neighbours.")
    ] = "auto",
    concepts: Annotated[str, typer.Option(help="The measure: auto, frames, search, mlp or lstm.")] = "auto",
    layer: Annotated[
        int | None, typer.Option(help="Whose hidden states mlp and lstm read. [default: the last]")
    ] = None,
    words: Annotated[
        str, typer.Option(help="The word error detector: auto, posterior, logistic, network or crf.")
    ] = "auto",
    embeddings: Annotated[
        list[str] | None,
        typer.Option(help="A word2vec or GloVe file, a Transformers encoder, cbow or skipgram. Repeatable."),
    ] = None,
    fusion: Annotated[
        str, typer.Option(help="Of the embeddings: concatenation, pca, autoencoder or denoising.")
    ] = "concatenation",
    prosody: Annotated[str, typer.Option(help="For the words: none, timing or pitch.")] = "timing",
) -> None:
    """Fit a model's confidence, and its decision to accept or reject."""
    from hf_slu.workflows.calibrate import calibrate

    summary = calibrate(
        model,
        data,
        output,
        false_accept=false_accept,
        false_reject=false_reject,
        decision=decision,
        concepts=concepts,
        layer=layer,
        words=words,
        embeddings=embeddings or (),
        fusion=fusion,
        prosody=prosody,
    )
    print_rows([summary], _lines)


def _lines(summary: Row) -> Iterator[dict[str, str]]:
    for part in ("concepts", "words"):
        if fitted := summary[part]:
            tried = (f"{name} {nce:.3f}" for name, nce in fitted["nce"].items() if nce is not None)
            yield {
                "part": part,
                "fitted": f"{fitted['method']}\nNCE: {', '.join(tried) or 'no error to tell'}",
            }
    yield {"part": "decision", "fitted": summary["rules"]}
    if errors := summary["errors"]:
        yield {
            "part": "errors",
            "fitted": "of the on-topic results on these recordings and their noisy copies, about "
            f"{errors['false_accepts']:.0%} are wrong and accepted, "
            f"and {errors['false_rejects']:.0%} right and rejected",
        }
