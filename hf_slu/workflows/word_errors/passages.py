"""Another recogniser's words, cut into passages with their sound and with what its language model knows."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from hf_slu.audio.channels import mix_down
from hf_slu.audio.reading import END_TOLERANCE_SECONDS
from hf_slu.audio.signal import Audio
from hf_slu.confidence.calibration import log_odds_of
from hf_slu.confidence.words.lexical import ngram_clues
from hf_slu.confidence.words.passage import NO_SOUND, Passage
from hf_slu.decoding.language_model import LanguageModel
from hf_slu.decoding.ngrams import NgramModel
from hf_slu.errors import SLUError, loading, located
from hf_slu.model_folder import FORMAT_VERSION, check_format
from hf_slu.progress import track
from hf_slu.text.normalization import normalize_word
from hf_slu.workflows.word_errors.recognised import SpeakerTrack, Word

RECOGNISER_FILE = "recogniser.json"

_NGRAMS_FOLDER = "language_model"
_ENDING_PAUSE_SECONDS, _LONGEST_SECONDS, _MARGIN_SECONDS = 1.0, 30.0, 0.5
_ROUNDED_CERTAINTY = 1.01  # A sum over a lattice may come to a little over 1.
_SILENCE = Audio(NO_SOUND[np.newaxis], 16_000)


@dataclass(frozen=True)
class RecogniserProfile:
    """What a detector expects of the words that it is given: the same as of those that it was fitted on.

    `confidences` is "probabilities", "scores" on any other scale, or "none".
    """

    confidences: str
    syntax: Sequence[str]
    ngrams: NgramModel | None

    @classmethod
    def of(cls, words: Sequence[Word], ngrams: NgramModel | None = None) -> Self:
        given = [word.confidence for word in words if not math.isnan(word.confidence)]
        are_probabilities = all(0 <= confidence <= _ROUNDED_CERTAINTY for confidence in given)
        confidences = "none" if not given else "probabilities" if are_probabilities else "scores"
        return cls(confidences, sorted({name for word in words for name in word.syntax}), ngrams)

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / RECOGNISER_FILE).is_file():
            raise SLUError(f"{folder} is not a folder that `hf-slu word-errors --reference` wrote")
        with loading(folder):
            saved = json.loads((folder / RECOGNISER_FILE).read_bytes())
            with located(folder):
                check_format(saved["format_version"])
            ngrams = LanguageModel.load(folder / _NGRAMS_FOLDER).ngrams[0] if saved["ngrams"] else None
            return cls(saved["confidences"], list(saved["syntax"]), ngrams)

    def save(self, folder: Path) -> None:
        saved = {"confidences": self.confidences, "syntax": self.syntax, "ngrams": bool(self.ngrams)}
        (folder / RECOGNISER_FILE).write_text(
            json.dumps({"format_version": FORMAT_VERSION, **saved}, indent=1)
        )
        if self.ngrams:
            (folder / _NGRAMS_FOLDER).mkdir()
            LanguageModel([self.ngrams]).save(folder / _NGRAMS_FOLDER)

    def check(self, words: Sequence[Word]) -> None:
        given = self.of(words)
        if self.confidences != "none" and given.confidences == "none":
            raise SLUError("its words have no confidence, and those that the detector was fitted on had")
        if (self.confidences, given.confidences) == ("probabilities", "scores"):
            raise SLUError(
                "its confidences are not from 0 to 1, as those that the detector was fitted on were"
            )
        for name in sorted({*self.syntax} - {*given.syntax}):
            raise SLUError(f"its rows have no {name}, and those that the detector was fitted on had")

    def spelling(self, word: Word) -> str:
        """Drop capitals, and any punctuation that the language model does not have."""
        text = word.text.lower()
        return text if self.ngrams and text in self.ngrams.numbers else " ".join(normalize_word(text)) or text

    def passages(self, words: Sequence[Word], with_audio: bool) -> Iterator[tuple[list[int], Passage]]:
        """Yield the positions of some words, and their passage. One recording is in memory at a time."""
        tracks = defaultdict(list)
        for position in sorted(range(len(words)), key=lambda position: words[position].start):
            tracks[words[position].track].append(position)
        for side, positions in track(sorted(tracks.items(), key=lambda item: min(item[1])), "Reading words"):
            with located(side.origin):
                sound = _sound_of(side) if with_audio else _SILENCE
                offset = (side.audio and side.audio.start) or 0
                for word in (words[position] for position in positions):
                    _check(word, offset, offset + sound.duration if with_audio else math.inf)
            for run in _runs(words, positions):
                yield run, self._passage([words[position] for position in run], sound, offset)

    def _passage(self, words: Sequence[Word], sound: Audio, offset: float) -> Passage:
        texts = list(map(self.spelling, words))
        starts, ends = np.array([(word.start, word.end) for word in words]).T - offset
        confidences = np.array([word.confidence for word in words])
        first = max(starts[0] - _MARGIN_SECONDS, 0)
        if self.confidences == "none":  # The detector has learned nothing of them.
            confidences[:] = np.nan
        tags = {name: [word.syntax.get(name, "") for word in words] for name in self.syntax}
        return Passage(
            texts,
            (starts - first).clip(0),
            ends - first,
            log_odds_of(confidences) if self.confidences == "probabilities" else confidences,
            sound.cut(first, ends.max() + _MARGIN_SECONDS).samples[0],
            sound.rate,
            ngram_clues(texts, [self.ngrams]) if self.ngrams else {},
            governors=tags.pop("governors", ()),
            tags=tags,
        )


def _sound_of(side: SpeakerTrack) -> Audio:
    if side.audio is None:
        raise SLUError("its audio was not found; name its folder with --audio, or fit with --prosody none")
    audio = replace(side.audio, channel=None).read()
    if side.audio.channel is None or len(audio.samples) == 1:  # Each side of a call may have its own file.
        return Audio(mix_down(audio)[np.newaxis], audio.rate)
    return audio.channel(side.audio.channel)


def _check(word: Word, first: float, last: float) -> None:
    if not word.text or math.isinf(word.confidence) or not 0 <= word.start <= word.end < math.inf:
        raise SLUError(
            f"the word {word.text!r} at {word.start:g} s is empty, or has impossible times or score"
        )
    if not first - END_TOLERANCE_SECONDS <= word.start <= last + END_TOLERANCE_SECONDS:
        raise SLUError(
            f"the word {word.text!r} starts at {word.start:g} s, and its audio runs from {first:g} to "
            f"{last:.2f} s; times must be in seconds from the start of the file"
        )


def _runs(words: Sequence[Word], positions: Sequence[int]) -> Iterator[list[int]]:
    run = [positions[0]]
    for position in positions[1:]:
        start = words[position].start
        if (
            start - words[run[-1]].end >= _ENDING_PAUSE_SECONDS
            or start - words[run[0]].start > _LONGEST_SECONDS
        ):
            yield run
            run = []
        run.append(position)
    yield run
