"""Choosing, calibrating, keeping and running a word error detector."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np

from hf_slu.confidence.calibration import Calibrator, Numbers
from hf_slu.confidence.cross_fitting import Mask, choose, out_of_fold
from hf_slu.confidence.evidence import Evidence, Judged
from hf_slu.confidence.words.decoded import labelled_passages, passage_of
from hf_slu.confidence.words.detectors import Chained, Detector, Logistic, Posterior
from hf_slu.confidence.words.embeddings import COMMON_WORDS, TRAINED, embed
from hf_slu.confidence.words.features import Scaler, Table, describe
from hf_slu.confidence.words.network import Network
from hf_slu.confidence.words.passage import NO_SOUND, Columns, Labelled, Passage
from hf_slu.confidence.words.settings import WordSettings
from hf_slu.confidence.words.vectors import WordVectors
from hf_slu.errors import SLUError, loading

Text = Sequence[Sequence[str]]

SETTINGS_FILE = "detector.json"

_DETECTORS: Mapping[str, type[Detector]] = {
    "posterior": Posterior,
    "logistic": Logistic,
    "network": Network,
    "crf": Chained,
}
# With fewer wrong words than this, or fewer right ones, a candidate could win only by chance.
_ERRORS_NEEDED = {"posterior": 0, "logistic": 20, "network": 150}


@dataclass(frozen=True, eq=False)
class WordConfidence:
    """`method` is the detector that was kept. `nce` has the cross-fitted figure of each that was tried."""

    settings: WordSettings
    method: str
    nce: Mapping[str, float | None]
    reader: "_Reader"
    detector: Detector
    calibrator: Calibrator

    @classmethod
    def fit(cls, judged: Sequence[Judged], settings: WordSettings | None = None, text: Text = ()) -> Self:
        """Fit on this package's own hypotheses. `text` is what cbow and skipgram vectors learn from."""
        return cls.fit_passages(labelled_passages(judged), settings or WordSettings(), text)

    def refit(self, judged: Sequence[Judged]) -> Self:
        """Fit again with the same settings and embeddings, whose files need no longer be there."""
        vectors = self.reader.vectors if self.settings.embeddings else None
        return self.fit_passages(labelled_passages(judged), self.settings, vectors=vectors)

    @classmethod
    def fit_passages(
        cls,
        labelled: Iterable[Labelled],
        settings: WordSettings,
        text: Text = (),
        vectors: WordVectors | None = None,
    ) -> Self:
        """Fit on any recogniser's words. `vectors` stand in for the embeddings that the settings name."""
        passages, described, copies = [], [], []
        verdicts: list[bool | None] = []
        for each in labelled:
            described.append(describe(each.passage, settings.prosody))
            # Hours of sound need not stay in memory.
            passages.append(replace(each.passage, samples=NO_SOUND))
            verdicts += each.right
            copies += [each.group] * len(each.right)
        is_judged = np.array([verdict is not None for verdict in verdicts], np.bool_)
        if not is_judged.any():
            raise SLUError("no word was recognised, so there is nothing to fit word confidence on")
        right = np.array(verdicts, np.bool_)[is_judged]
        groups = np.array(copies)[is_judged]
        methods = _methods(settings.method, right, groups)

        has_governors = any(passage.governors for passage in passages)
        reader = _Reader(Scaler.fit(described), vectors or _vectors(passages, settings, text), has_governors)
        table = reader.table(passages, described).only(is_judged)
        matrix = reader.vectors.matrix

        def cross_fitted(kind: type[Detector]) -> Numbers:
            def score(seen: Mask, held_out: Mask) -> Numbers:
                return kind.fit(table.only(seen), matrix, right[seen]).scores(table.only(held_out), matrix)

            return out_of_fold(groups, score)

        choice = choose({name: cross_fitted(_DETECTORS[name]) for name in methods}, right, groups)
        detector = _DETECTORS[choice.name].fit(table, matrix, right)
        return cls(_without_paths(settings), choice.name, choice.nce, reader, detector, choice.calibrator)

    @classmethod
    def load(cls, folder: Path) -> Self:
        with loading(folder):
            saved = json.loads((folder / SETTINGS_FILE).read_bytes())
            reader = _Reader(Scaler(**saved["features"]), WordVectors.load(folder), saved["governors"])
            settings = WordSettings(**saved["settings"])
            detector = _DETECTORS[saved["method"]].load(folder)
            loaded = cls(
                settings, saved["method"], saved["nce"], reader, detector, Calibrator(**saved["calibrator"])
            )
            # Files that do not belong together fail now, and not at the first prediction.
            loaded.passage_scores(Passage(["a"], np.zeros(1), np.ones(1), np.zeros(1), NO_SOUND, 16_000))
            return loaded

    def save(self, folder: Path) -> None:
        saved = {
            "settings": asdict(self.settings),
            "method": self.method,
            "nce": self.nce,
            "features": asdict(self.reader.scaler),
            "governors": self.reader.has_governors,
            "calibrator": asdict(self.calibrator),
        }
        (folder / SETTINGS_FILE).write_text(json.dumps(saved, indent=1))
        self.reader.vectors.save(folder)
        self.detector.save(folder)

    @property
    def prosody(self) -> str:
        """As much as the detector that was kept reads."""
        return "none" if self.method == "posterior" else self.settings.prosody

    def scores(self, evidence: Evidence) -> Numbers:
        """Give the probability that each word of the best hypothesis is right."""
        return self.passage_scores(passage_of(evidence)) if evidence.best.words else np.zeros(0)

    def passage_scores(self, passage: Passage) -> Numbers:
        table = self.reader.table([passage], [describe(passage, self.prosody)])
        return self.calibrator(self.detector.scores(table, self.reader.vectors.matrix))


@dataclass(frozen=True, eq=False)
class _Reader:
    scaler: Scaler
    vectors: WordVectors
    has_governors: bool

    def table(self, passages: Sequence[Passage], described: Sequence[Columns]) -> Table:
        terms = [chain.from_iterable(each.words for each in passages)]
        if self.has_governors:
            terms.append(chain.from_iterable(each.governors or [""] * len(each.words) for each in passages))
        return Table(
            np.concatenate(list(map(self.scaler, described))),
            np.array(list(map(self.vectors.rows, terms))).T,
            np.repeat(np.arange(len(passages)), [len(each.words) for each in passages]),
        )


def _methods(method: str, right: Mask, groups: np.ndarray) -> list[str]:
    """A learner must find right and wrong words whichever fold is held out."""

    def rarer(seen: Mask, _: Mask) -> int:
        return min(right[seen].sum(), (~right[seen]).sum())

    can_learn = out_of_fold(groups, rarer).all()
    count = min(right.sum(), (~right).sum())
    if method == "auto":
        return [name for name, needed in _ERRORS_NEEDED.items() if count * can_learn >= needed]
    if method != "posterior" and not (can_learn and count >= _ERRORS_NEEDED["logistic"]):
        raise SLUError(
            f"the {method} word detector needs {_ERRORS_NEEDED['logistic']} right and as many wrong words, "
            f"from several recordings; there are {right.sum()} right and {(~right).sum()} wrong"
        )
    return [method]


def _vectors(passages: Sequence[Passage], settings: WordSettings, text: Text) -> WordVectors:
    heard = [passage.words for passage in passages]
    common = (word for word, _ in Counter(chain(*text)).most_common(COMMON_WORDS))
    words = list(dict.fromkeys(chain(*heard, common)))
    if settings.method == "crf":  # It reads a word's number, not its vector.
        return WordVectors.of(words, np.zeros((len(words), 0), np.float32))
    if not settings.embeddings:
        return WordVectors.one_hot(chain.from_iterable(heard))
    return WordVectors.fused(
        [embed(each, words, text or heard) for each in settings.embeddings], settings.fusion
    )


def _without_paths(settings: WordSettings) -> WordSettings:
    """A model folder gets published, so it keeps a local file's name only."""
    names = [
        Path(each).name if each not in TRAINED and Path(each).exists() else each
        for each in settings.embeddings
    ]
    return replace(settings, embeddings=names)
