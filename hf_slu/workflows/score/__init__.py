"""`score`: every figure that a reference and a system's predictions allow."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Literal, get_args

from hf_slu.errors import SLUError, check_choice
from hf_slu.files import suffix_of
from hf_slu.memory import collector_paused
from hf_slu.scoring import summary
from hf_slu.scoring.bootstrap import intervals
from hf_slu.scoring.measures import Measures, Variant
from hf_slu.scoring.networks import Markup
from hf_slu.text.transforms import LabelSet
from hf_slu.workflows.score import nist
from hf_slu.workflows.score.manifests import ManifestScorer
from hf_slu.workflows.score.rows import Scorable, read_rows
from hf_slu.workflows.score.slurp import SlurpScorer

Format = Literal["manifest", "slurp", "trn", "stm"]

DEFAULT_SAMPLES = 1_000
MAX_SAMPLES = 100_000


@collector_paused()
def score(
    reference: Scorable,
    hypothesis: Scorable,
    *,
    format: Format | None = None,
    split: str = "test",
    language: str | None = None,
    normalize: bool = True,
    labels: LabelSet | None = None,
    variant: Variant = "sclite",
    train: Scorable | None = None,
    optional_words: bool = True,
    fragments: bool = False,
    by_label: bool = False,
    by_speaker: bool = False,
    bootstrap: int = 0,
    baseline: Scorable | None = None,
) -> summary.Scores:
    """Score predictions against a reference. Rates are fractions, and `None` where undefined.

    Args:
        reference: A manifest, a folder or dataset with splits, a TRN, STM or SLURP file, or a list of
            tagged strings or rows.
        hypothesis: A manifest, a TRN, CTM or SLURP file, or a list of tagged strings or pipeline results.
            Rows pair by `id`; a list without ids pairs in order.
        format: By default it follows the files' suffixes. SLURP's files must be named as such.
        split: The split to read, where a side has several.
        language: Spell numbers out in this language, whatever the rows say.
        normalize: Whether to normalise words as training does. Without it they compare as written.
        labels: A label set to apply to both sides, such as "relax".
        variant: Whose WER, CER and CVER to give.
        train: Training data, for the error on label-value pairs that it lacks.
        optional_words: In NIST files, whether `(word)` may be left out: sclite's -D.
        fragments: In NIST files, whether `wor-` matches `word`: sclite's -F.
        by_label: Add each label's figures, under "by_label".
        by_speaker: Add each speaker's figures, under "by_speaker".
        bootstrap: Add 95% intervals from this many resamples, under "intervals".
        baseline: Another system's predictions. Add a paired test against them, under "comparison".

    >>> score(["a <size> large </size> tea"], ["a <size> small </size> tea"])["cver"]
    1.0
    """
    check_choice("variant", variant, get_args(Variant))
    if not 0 <= bootstrap <= MAX_SAMPLES:
        raise SLUError(f"bootstrap must be a number of resamples up to {MAX_SAMPLES:,}, such as 1000")
    format = format or _format_of(reference, hypothesis)
    check_choice("format", format, get_args(Format))
    for_manifests = {"language": language, "labels": labels, "variant": variant != "sclite", "train": train}
    tagged = partial(
        ManifestScorer, language=language, normalize=normalize, labels=labels, variant=variant, train=train
    )
    measure: Callable[[Scorable], Measures]
    if format == "manifest":
        measure = partial(tagged(read_rows(reference, split)).measure_source, split=split)
    elif format == "slurp":
        _refuse_options(for_manifests, format)
        measure = SlurpScorer(reference).measure
    elif (transcripts := nist.read_reference(reference, format)).is_tagged:
        measure = partial(transcripts.measure_tagged, tagged)
    else:
        _refuse_options(for_manifests, format)
        measure = partial(transcripts.measure, Markup(optional_words, fragments))
    measures = measure(hypothesis)
    baseline_measures = None if baseline is None else measure(baseline)
    scores = summary.summarize(measures)
    if by_label:
        scores["by_label"] = summary.by_label(measures)
    if by_speaker:
        scores["by_speaker"] = summary.by_speaker(measures)
    if bootstrap:
        scores["intervals"] = intervals(measures.tallies, bootstrap)
    if baseline_measures:
        scores["comparison"] = summary.compare(measures, baseline_measures, bootstrap or DEFAULT_SAMPLES)
    return scores


def _format_of(reference: Scorable, hypothesis: Scorable) -> Format:
    suffixes = suffix_of(reference), suffix_of(hypothesis)
    if suffixes == (".trn", ".trn"):
        return "trn"
    if suffixes == (".stm", ".ctm"):
        return "stm"
    if {".stm", ".ctm"}.intersection(suffixes):
        raise SLUError("an .stm reference goes with a .ctm hypothesis, in that order, and with nothing else")
    return "manifest"


def _refuse_options(options: dict[str, object], format: Format) -> None:
    for name, value in options.items():
        if value:
            raise SLUError(
                f"{name} is for tagged text; {format} files are scored as their official scorer does"
            )
