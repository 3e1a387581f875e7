"""`hf-slu synthesize`."""

from pathlib import Path
from typing import Annotated

import typer

from hf_slu.cli.output import print_rows


def synthesize(
    source: Annotated[
        Path,
        typer.Argument(
            help="A text file with one tagged sentence a line, a manifest, a folder of splits, or a domain."
        ),
    ],
    output: Annotated[Path, typer.Option(help="A new folder.")],
    language: Annotated[
        str | None, typer.Option(help="A code such as fr. [default: each row's, or en]")
    ] = None,
    voices: Annotated[int, typer.Option(help="How many voices each split has.")] = 40,
    repeats: Annotated[int, typer.Option(help="How many voices say each sentence.")] = 1,
    sample_rate: Annotated[int, typer.Option(help="In Hz.")] = 16_000,
    piper: Annotated[
        list[str] | None,
        typer.Option(
            help="A Piper voice (en_US-ljspeech-medium, or an .onnx file) in place of espeak-ng. Repeatable."
        ),
    ] = None,
    sentences: Annotated[int, typer.Option(min=1, help="How many to draw from a domain file.")] = 1_000,
    seed: Annotated[int, typer.Option(help="Chooses the voices.")] = 0,
) -> None:
    """Voice tagged text into a folder that train opens."""
    from hf_slu.workflows.synthesize import synthesize

    splits = synthesize(
        source,
        output,
        language=language,
        voices=voices,
        repeats=repeats,
        sample_rate=sample_rate,
        piper=piper or (),
        sentences=sentences,
        seed=seed,
    )
    rows = (
        {"split": split, "utterances": utterances, "speakers": speakers, "seconds": round(seconds, 2)}
        for split, (utterances, speakers, seconds) in splits.items()
    )
    print_rows(rows, lambda row: [{title: str(cell) for title, cell in row.items()}])
