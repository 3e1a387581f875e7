"""What labels one level, and the first of the two kinds: a CRF on features."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from hf_slu.learners.crf import CRF, Labelling, names_in
from hf_slu.tagger.features import Lexicon, features
from hf_slu.tagger.sentences import Sentence

_LEXICON_FILE = "lexicon.json"
_FOLDS = 10
HEARD_EVERY = 4
_L1, _L2 = 0.0, 0.1
_ITERATIONS = 80


class Example(NamedTuple):
    """`heard` is the sentence as a recogniser would give it, which training shows some of the time."""

    sentence: Sentence
    labels: Sequence[str]
    heard: Sentence


class Labeller(Protocol):
    def label(self, sentences: Sequence[Sentence]) -> list[Labelling]: ...

    def save(self, folder: Path) -> None: ...


@dataclass(frozen=True)
class CRFLabeller:
    crf: CRF
    lexicon: Lexicon

    @classmethod
    def fit(cls, examples: Sequence[Example], iterations: int | None = None) -> "CRFLabeller":
        crf = CRF.fit(_with_features(examples), l1=_L1, l2=_L2, iterations=iterations or _ITERATIONS)
        return cls(crf, Lexicon.fit(example[:2] for example in examples))

    @classmethod
    def load(cls, folder: Path) -> "CRFLabeller":
        saved = json.loads((folder / _LEXICON_FILE).read_bytes())
        return cls(CRF.load(folder), Lexicon(frozenset(saved["cues"]), dict(saved["phrases"])))

    def save(self, folder: Path) -> None:
        self.crf.save(folder)
        saved = {"cues": sorted(self.lexicon.cues), "phrases": self.lexicon.phrases}
        (folder / _LEXICON_FILE).write_text(json.dumps(saved))

    def label(self, sentences: Sequence[Sentence]) -> list[Labelling]:
        return self.crf.label_bundles([features(sentence, self.lexicon) for sentence in sentences])


def _with_features(examples: Sequence[Example]) -> Iterator[tuple[list[list[str]], Sequence[str]]]:
    """An example sees only the phrases of other folds, or the CRF would learn that every phrase is known."""
    cues = Lexicon.fit(example[:2] for example in examples).cues
    for fold in range(_FOLDS):
        others = (example[:2] for index, example in enumerate(examples) if index % _FOLDS != fold)
        lexicon = Lexicon(cues, Lexicon.fit(others).phrases)
        for index, (sentence, labels, heard) in enumerate(examples[fold::_FOLDS]):
            yield _names(sentence, lexicon), labels
            if index % HEARD_EVERY == 0 and heard != sentence:
                yield _names(heard, lexicon), labels


def _names(sentence: Sentence, lexicon: Lexicon) -> list[list[str]]:
    return [names_in(bundles) for bundles in features(sentence, lexicon)]
