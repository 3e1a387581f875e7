"""`hf-slu predict`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from hf_slu.cli.options import named
from hf_slu.cli.output import Row, print_rows
from hf_slu.errors import SLUError, shortened
from hf_slu.progress import console

_LONGEST_TRANSCRIPT = 1000
_VERDICTS = {True: " accepted", False: " rejected", None: ""}


def predict(
    model: Annotated[str, typer.Argument(help="A model folder or a Hub model.")],
    inputs: Annotated[
        list[str] | None,
        typer.Argument(
            help="Audio files, folders of them, manifests, data or, for a text model, text files."
        ),
    ] = None,
    output: Annotated[Path | None, typer.Option(help="Write a .jsonl or .csv manifest here.")] = None,
    split: Annotated[str, typer.Option(help="The split to read, where data has several.")] = "test",
    asr: Annotated[
        str | None, typer.Option(help="For a text model: read what this recogniser hears.")
    ] = None,
    text: Annotated[list[str] | None, typer.Option(help="For a text model: a sentence to read.")] = None,
    copy_audio: Annotated[
        bool,
        typer.Option("--copy-audio", help="Write audio that is inside the data as files beside the output."),
    ] = False,
    channel: Annotated[int | None, typer.Option(min=0, help="Hear only this channel; 0 is the left.")] = None,
    chunk_seconds: Annotated[
        float | None, typer.Option(help="Hear long audio in such chunks. [default: 20]")
    ] = None,
    batch_size: Annotated[
        int | None, typer.Option(min=1, help="The most clips heard together. [default: 32]")
    ] = None,
    greedy: Annotated[bool, typer.Option("--greedy", help="Decode without the language model.")] = False,
    values: Annotated[
        list[str] | None,
        typer.Option(help="SLOT=FILE: find these values, one a line, in place of the slot's own."),
    ] = None,
    n_best: Annotated[int | None, typer.Option(min=1, help="Also give this many alternatives.")] = None,
) -> None:
    """Find the words and concepts of recordings, with their times, or the concepts and intents of text."""
    from hf_slu.corpora.value_lists import written_values
    from hf_slu.workflows.predict import stream_predictions

    if not (given := [*(inputs or ()), *({"text": sentence} for sentence in text or ())]):
        raise SLUError("name at least one input, or give --text")
    failures: list[SLUError] = []

    def report(failure: SLUError) -> None:
        failures.append(failure)
        console.print(f"error: {failure}")

    hearing = {"channel": channel, "chunk_length_s": chunk_seconds, "batch_size": batch_size}
    listed = {
        name: written_values(file, name).values() for name, file in named("--values", values, Path).items()
    }
    rows = stream_predictions(
        model,
        given,
        output,
        split,
        report,
        asr,
        copy_audio,
        **hearing,
        greedy=greedy,
        values=listed,
        n_best=n_best,
    )
    print_rows((row for row in rows if output is None), _cells)
    if failures:
        raise typer.Exit(2)


def _cells(prediction: Row) -> Iterator[dict[str, str]]:
    """A line for the utterance, then one for each of its concepts."""
    yield {
        "id": prediction["id"],
        "seconds": "",
        "intent, concepts": prediction["intent"] or "",
        "text": shortened(prediction["transcript"] or "", _LONGEST_TRANSCRIPT),
        "score": _score(prediction) + _VERDICTS[prediction["accepted"]],
    }
    for concept in prediction["concepts"]:
        side = f" (channel {concept['channel']})" if "channel" in concept else ""
        seconds = "" if concept["start"] is None else f"{concept['start']:.2f}–{concept['end']:.2f}"
        yield {
            "id": "",
            "seconds": seconds,
            "intent, concepts": f"  {concept['label']}{side}",
            "text": concept["value"],
            "score": _score(concept),
        }


def _score(part: Row) -> str:
    return "" if part["score"] is None else f"{part['score']:.2f}"
