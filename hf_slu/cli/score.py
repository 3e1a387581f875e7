"""`hf-slu score`."""

import json
import sys
from typing import Annotated, Literal

import typer

from hf_slu.text.transforms import LabelSet


def score(
    reference: Annotated[
        str, typer.Argument(help="A manifest, data with splits, or a TRN, STM or SLURP file.")
    ],
    hypothesis: Annotated[str, typer.Argument(help="Predictions: a manifest, or a TRN, CTM or SLURP file.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object, as in a pipe.")] = False,
    table: Annotated[bool, typer.Option("--table", help="Print tables, as on a terminal.")] = False,
    format: Annotated[
        Literal["manifest", "slurp", "trn", "stm"] | None,
        typer.Option(case_sensitive=False, help="By default the suffixes tell; slurp must be named."),
    ] = None,
    split: Annotated[str, typer.Option(help="The split to score, in data that has several.")] = "test",
    by_label: Annotated[bool, typer.Option("--by-label", help="Add each label's figures.")] = False,
    by_speaker: Annotated[bool, typer.Option("--by-speaker", help="Add each speaker's figures.")] = False,
    bootstrap: Annotated[int, typer.Option(help="Add 95% intervals from this many resamples, say 1000.")] = 0,
    baseline: Annotated[
        str | None, typer.Option(help="Another system's predictions, for a paired test.")
    ] = None,
    train: Annotated[str | None, typer.Option(help="Training data, for the error on unseen pairs.")] = None,
    labels: Annotated[LabelSet | None, typer.Option(help="A label set to apply to both sides.")] = None,
    variant: Annotated[
        Literal["sclite", "speechbrain"], typer.Option(case_sensitive=False, help="Whose WER, CER and CVER.")
    ] = "sclite",
    language: Annotated[
        str | None, typer.Option(help="Spell numbers out in this language: fr or en.")
    ] = None,
    normalize: Annotated[bool, typer.Option(help="Normalise the words of tagged text.")] = True,
    optional_words: Annotated[
        bool, typer.Option(help="In NIST files, (word) may be left out: sclite -D.")
    ] = True,
    fragments: Annotated[bool, typer.Option(help="In NIST files, wor- matches word: sclite -F.")] = False,
) -> None:
    """Score predictions: every metric that the two files allow."""
    from hf_slu.workflows.score import score

    scores = score(
        reference,
        hypothesis,
        format=format,
        split=split,
        language=language,
        normalize=normalize,
        labels=labels,
        variant=variant,
        train=train,
        optional_words=optional_words,
        fragments=fragments,
        by_label=by_label,
        by_speaker=by_speaker,
        bootstrap=bootstrap,
        baseline=baseline,
    )
    if as_json or not (table or sys.stdout.isatty()):
        print(json.dumps(scores))
    else:
        from hf_slu.cli.score_tables import print_tables

        print_tables(scores)
