"""`report`: references and predictions in; one HTML page of what went wrong out."""

import logging
from pathlib import Path

from hf_slu.analysis.analysis import Analysis
from hf_slu.analysis.clips import embed
from hf_slu.analysis.ledgers import System
from hf_slu.analysis.page import render
from hf_slu.errors import SLUError
from hf_slu.files import PathLike, atomic_path, is_path, suffix_of
from hf_slu.memory import collector_paused
from hf_slu.text.transforms import LabelSet
from hf_slu.workflows.score.manifests import ManifestScorer
from hf_slu.workflows.score.rows import Scorable, pair_rows, read_rows

logger = logging.getLogger(__name__)


def report(
    reference: Scorable,
    predictions: Scorable,
    more_predictions: "Scorable | None" = None,
    *,
    output: PathLike = "report.html",
    model: PathLike | None = None,
    train: "Scorable | None" = None,
    audio: bool = True,
    split: str = "test",
    language: str | None = None,
    normalize: bool = True,
    labels: LabelSet | None = None,
) -> Path:
    """Write an error analysis of `predictions` as one self-contained HTML file, and give its path.

    Args:
        reference: A manifest, a folder or dataset with splits, or a list of tagged strings or rows.
        predictions: A manifest, or a list of tagged strings or pipeline results.
        more_predictions: A baseline's predictions. The page adds what `predictions` fixed and broke.
        output: The page, ending in `.html`.
        model: A speech model. It hears the references' audio, and the page adds its hidden states.
        train: Training data, to tell seen values from unseen ones.
        audio: Whether to embed the worst utterances' recordings, which may be licensed or personal.
        split, language, normalize, labels: As for `score`, whose figures the page gives.
    """
    output = Path(output)
    if output.suffix.lower() not in (".html", ".htm") or output.is_dir():
        raise SLUError(f"{output}: the report is one HTML file; give a name such as report.html")
    for source in (reference, predictions, more_predictions):
        if source is not None and suffix_of(source) in (".trn", ".stm", ".ctm"):
            raise SLUError(f"{source}: the report reads manifests; NIST's files are for `score`")
    with collector_paused():
        references = read_rows(reference, split, read_audio=audio or model is not None)
        if not references.utterances:
            raise SLUError(f"{_name(reference, 'the reference')} has no row")
        scorer = ManifestScorer(references, language, normalize, labels, train=train)

        def system(source: Scorable, name: str, read_audio: bool) -> System:
            rows = read_rows(source, split, hypotheses=True, read_audio=read_audio)
            paired = pair_rows(references, rows)
            measures = scorer.measure(rows)
            return System(name, references.utterances, paired, measures, language, normalize)

        name, other_name = _names(predictions, more_predictions)
        analysis = Analysis(
            system(predictions, name, audio and not all(row.audio for row in references.utterances)),
            None if more_predictions is None else system(more_predictions, other_name, False),
        )
        clips = embed(analysis.audio_sources()) if audio else {}
    states = None
    if model is not None:
        from hf_slu.workflows.report.states import model_states  # Only this imports torch.

        states = model_states(model, references.utterances)
    with collector_paused():
        page = render(analysis, _name(reference, "the reference"), clips, states)
    with atomic_path(output) as draft:
        draft.write_text(page, encoding="utf-8")
    if embedded := sum(bool(clip.mp3) for clip in clips.values()):
        logger.warning(
            "%s holds recordings (%d), which may be licensed or personal; --no-audio leaves them out.",
            output,
            embedded,
        )
    return output


def _name(source: "Scorable | None", default: str) -> str:
    """A page gets passed around, so it names a file without the folders above it."""
    return Path(source).absolute().name if is_path(source) else default


def _names(predictions: Scorable, baseline: "Scorable | None") -> tuple[str, str]:
    first = _name(predictions, "the predictions")
    second = _name(baseline, "the baseline")
    return (first, second) if first != second else (f"{first} (first)", f"{second} (second)")
