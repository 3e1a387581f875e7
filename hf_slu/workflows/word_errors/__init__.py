"""`word-errors`: calibrated confidences for the words of any recogniser."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hf_slu.confidence.words import WordConfidence, WordSettings
from hf_slu.confidence.words.confidence import Text
from hf_slu.confidence.words.passage import Labelled
from hf_slu.corpora.sentences import read_sentences
from hf_slu.decoding.arpa import is_arpa, read_arpa
from hf_slu.decoding.kneser_ney import estimate
from hf_slu.decoding.ngrams import NgramModel
from hf_slu.errors import SLUError, located
from hf_slu.files import PathLike, file_of, new_folder, suffix_of
from hf_slu.text.normalization import normalize
from hf_slu.workflows.word_errors.passages import RecogniserProfile
from hf_slu.workflows.word_errors.recognised import Word, read_recognised

logger = logging.getLogger(__name__)

MIN_WORDS_OF_EACH_KIND = 10


def word_errors(
    hypotheses: PathLike,
    output: PathLike,
    *,
    reference: PathLike | None = None,
    detector: PathLike | None = None,
    audio: PathLike | None = None,
    text: PathLike | None = None,
    split: str = "validation",
    language: str | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Fit a detector against a `reference`, or give the words new confidences with a fitted `detector`.

    Args:
        hypotheses: A CTM file, or a manifest whose rows have `words` with their times.
        output: The detector's new folder; or, with `detector`, a file of the hypotheses' format.
        reference: What was said: an STM or TRN file, a manifest, or data, of which `split` is read.
        audio: The folder of a CTM file's recordings. By default, the file's own.
        text: The text of the recogniser's language model, or its ARPA file.
        language: Spell numbers out in this language, when a manifest is the reference.
        settings: Those of `WordSettings`: `method`, `embeddings`, `fusion` and `prosody`.
    """
    settings = {name: value for name, value in settings.items() if value}
    if reference is not None and detector is None:
        chosen = WordSettings(**settings)
        with new_folder(output) as folder:
            return _fit(hypotheses, folder, reference, audio, text, split, language, chosen)
    if detector is None or reference is not None:
        raise SLUError("give either --reference, to fit a detector, or --detector, to use one")
    for name in [*settings, *["text"] * bool(text), *["language"] * bool(language)]:
        raise SLUError(f"--{name} is for fitting, with --reference; a detector keeps what it was fitted with")
    return _apply(hypotheses, Path(output), Path(detector), audio)


def _fit(
    hypotheses: PathLike,
    folder: Path,
    reference: PathLike,
    audio: PathLike | None,
    text: PathLike | None,
    split: str,
    language: str | None,
    settings: WordSettings,
) -> dict[str, Any]:
    with_audio = settings.prosody != "none" and settings.method != "posterior"
    recognised = read_recognised(hypotheses, audio, with_audio)
    words = recognised.words
    verdicts = recognised.verdicts(reference, split, language)
    right, wrong = verdicts.count(True), verdicts.count(False)
    if min(right, wrong) < MIN_WORDS_OF_EACH_KIND:
        raise SLUError(
            f"{hypotheses}: {right} words are right and {wrong} wrong; a detector needs "
            f"{MIN_WORDS_OF_EACH_KIND} of each at the very least, and gains much from some hundreds"
        )
    if unjudged := verdicts.count(None):
        logger.info("The reference does not judge %d of the %d words.", unjudged, len(words))
    if text is not None and file_of(text) and Path(text).resolve() == Path(reference).resolve():
        raise SLUError("--text must not be the reference: a detector would learn that what it lacks is wrong")
    sentences, ngrams = ((), None) if text is None else _read_text(text, words, language)
    recogniser = RecogniserProfile.of(words, ngrams)
    labelled = (
        Labelled(passage, [verdicts[position] for position in positions], group)
        for group, (positions, passage) in enumerate(recogniser.passages(words, with_audio))
    )
    fitted = WordConfidence.fit_passages(labelled, settings, sentences)
    fitted.save(folder)
    recogniser.save(folder)
    return {"words": right + wrong, "errors": wrong, "method": fitted.method, "nce": dict(fitted.nce)}


def _read_text(text: PathLike, words: Sequence[Word], language: str | None) -> tuple[Text, NgramModel]:
    if (path := file_of(text)) and is_arpa(path):
        sentences, ngrams = [], read_arpa(path)
    else:
        rows = read_sentences(text)
        sentences = [normalize(row.text, language or row.language).words for row in rows if row.text]
        with located(text):
            ngrams = estimate(sentences, order=3)
    spelled = map(RecogniserProfile.of(words, ngrams).spelling, words)
    unknown = [word for word in spelled if word not in ngrams.numbers]
    if 2 * len(unknown) > len(words):
        raise SLUError(f"{text} lacks most of the recognised words, such as {unknown[0]!r}")
    return sentences, ngrams


def _apply(hypotheses: PathLike, output: Path, detector: Path, audio: PathLike | None) -> dict[str, Any]:
    if (suffix_of(hypotheses) == ".ctm") != (output.suffix.lower() == ".ctm"):
        raise SLUError(f"{output}: the output is a .ctm file if the input is one, and else a manifest")
    if output.resolve() == Path(hypotheses).resolve():
        raise SLUError(f"{output} is the input, whose confidences would be lost; name another file")
    recogniser = RecogniserProfile.load(detector)
    fitted = WordConfidence.load(detector)
    with_audio = fitted.prosody != "none"
    recognised = read_recognised(hypotheses, audio, with_audio)
    if recognised.words:
        with located(hypotheses):
            recogniser.check(recognised.words)
    scores = np.empty(len(recognised.words))
    for positions, passage in recogniser.passages(recognised.words, with_audio):
        scores[positions] = fitted.passage_scores(passage)
    recognised.write(output, scores.tolist())
    return {"words": len(scores), "expected_errors": round(float((1 - scores).sum()), 1)}
