"""`hf-slu report`."""

from pathlib import Path
from typing import Annotated

import typer

from hf_slu.progress import console
from hf_slu.text.transforms import LabelSet


def report(
    reference: Annotated[str, typer.Argument(help="A manifest, or data with splits.")],
    predictions: Annotated[str, typer.Argument(help="The predictions to analyse: a manifest.")],
    more_predictions: Annotated[
        str | None, typer.Argument(help="A baseline's predictions: adds what the first fixed and broke.")
    ] = None,
    output: Annotated[Path, typer.Option(help="The page to write.")] = Path("report.html"),
    model: Annotated[str | None, typer.Option(help="A speech model: adds its hidden states.")] = None,
    train: Annotated[str | None, typer.Option(help="Training data: tells seen values from unseen.")] = None,
    audio: Annotated[
        bool, typer.Option(help="Embed the worst recordings, which may be licensed or personal.")
    ] = True,
    split: Annotated[str, typer.Option(help="The split to analyse, in data that has several.")] = "test",
    labels: Annotated[LabelSet | None, typer.Option(help="A label set to apply to every side.")] = None,
    language: Annotated[str | None, typer.Option(help="As for score: fr or en.")] = None,
    normalize: Annotated[bool, typer.Option(help="Normalise the words, as score does.")] = True,
) -> None:
    """Write one HTML page that shows what went wrong, and what to fix next."""
    from hf_slu.workflows.report import report

    page = report(
        reference,
        predictions,
        more_predictions,
        output=output,
        model=model,
        train=train,
        audio=audio,
        split=split,
        language=language,
        normalize=normalize,
        labels=labels,
    )
    console.print(f"Wrote {page}; open it in a browser.")
