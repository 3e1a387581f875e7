"""KenLM's binary models, which only its own library reads, through pyctcdecode's search."""

import copy
import json
import mmap
import re
import shutil
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from hf_slu.decoding.greedy import FrameScores, check_shape
from hf_slu.decoding.hypothesis import Emission, Hypothesis
from hf_slu.decoding.language_model import SETTINGS_FILE, check_settings
from hf_slu.errors import SLUError
from hf_slu.model.tokenization import BLANK, WORD_BOUNDARY, WORD_START, SLUTokenizer, is_marker, spelling
from hf_slu.text.tagged import CLOSER

BINARY_FILE = "kenlm.bin"

_MAGIC = b"mmap lm http://kheafield.com/code"
_DEFAULTS = {"weight": 0.5, "word_bonus": 1.5, "width": 100.0}
_LOWEST_TRIED = -5.0  # By pyctcdecode, among a frame's log probabilities.
_TOKEN = re.compile(r"<[^<>]+>|>|[^<>]+")
_INSTALL = "pip install kenlm pygtrie && pip install --no-deps pyctcdecode"


def is_kenlm_binary(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def kenlm_vocabulary(path: Path) -> list[str]:
    """The library cannot list a model's words, but the file ends with them."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if (start := content.rfind(b"<unk>\0")) < 0:
            raise SLUError(f"{path}: the file is cut short, or was built without its vocabulary")
        return content[start:].decode(errors="replace").rstrip("\0").split("\0")


class KenLMSearch:
    """It has no classes, supplies no marker, and repairs markers afterwards as greedy decoding does."""

    tunable = ("weight", "word_bonus")

    def __init__(self, path: Path, tokenizer: SLUTokenizer, max_depth: int) -> None:
        try:
            import kenlm
            import pyctcdecode
        except ImportError:
            raise SLUError(f"a KenLM binary file needs two more packages: {_INSTALL}") from None
        self.path = path
        self.symbols = tokenizer.symbols
        self.labels = tokenizer.labels
        self.max_depth = max_depth
        self.settings, words = dict(_DEFAULTS), kenlm_vocabulary(path)
        for word in words:
            is_foreign_marker = is_marker(word) and word not in ("<s>", "</s>", "<unk>", *self.symbols)
            if is_foreign_marker or (word.startswith("[") and (":" in word or word == "[number]")):
                raise SLUError(
                    f"{path}: it holds {word}, and a KenLM binary file can have no class, and no marker but "
                    f"the network's own openers and {CLOSER!r}; give its ARPA file or its text instead"
                )
        self._words = frozenset(words)
        config = kenlm.Config()
        config.show_progress = False
        try:
            model = pyctcdecode.LanguageModel(kenlm.Model(str(path), config), words)
        except OSError as error:
            raise SLUError(f"{path}: {' '.join(str(error).split())}") from None
        has_subwords = tokenizer.has_subwords
        pieces = [spelling(s).replace(" ", WORD_START if has_subwords else " ") for s in self.symbols]
        pieces = [
            symbol if is_marker(symbol) else piece for symbol, piece in zip(self.symbols, pieces, strict=True)
        ]
        self._decoder: Any = pyctcdecode.BeamSearchDecoderCTC(
            pyctcdecode.Alphabet(pieces, has_subwords), model
        )
        self._lock = threading.Lock()

    @classmethod
    def load(cls, folder: Path, tokenizer: SLUTokenizer, max_depth: int) -> Self:
        settings = json.loads((folder / SETTINGS_FILE).read_bytes())
        return cls(folder / BINARY_FILE, tokenizer, max_depth).with_settings(settings)

    def save(self, folder: Path) -> None:
        shutil.copyfile(self.path, folder / BINARY_FILE)
        (folder / SETTINGS_FILE).write_text(json.dumps(self.settings, indent=1))

    def with_settings(self, settings: Mapping[str, float]) -> Self:
        check_settings(settings, self.settings)
        other = copy.copy(self)
        other.settings = {**self.settings, **settings}
        return other

    def with_values(self, name: str, phrases: Sequence[str]) -> tuple[Self, set[str]]:
        raise SLUError(
            "a KenLM binary file cannot take values; make the language model from text or an ARPA file"
        )

    def knows(self, word: str) -> bool:
        return word in self._words

    def expects(self, label: str, words: Sequence[str]) -> bool:
        return self._words.issuperset(words)

    def decode(self, scores: FrameScores, n_best: int = 1, *, far: bool = False) -> list[Hypothesis]:
        check_shape(scores, self.symbols)
        spaced, frames = with_room_for_spaces(scores, self.symbols)
        with self._lock:  # Copies with other settings share the decoder.
            weight, bonus, width = map(float, self.settings.values())
            self._decoder.reset_params(alpha=weight, beta=bonus)
            beams = self._decoder.decode_beams(spaced, int(width))[:n_best]
        peaks = np.exp(scores.max(axis=1))
        posteriors = softmax([beam[-1] for beam in beams]).tolist()
        hypotheses = []
        for (_, _, words, _, score), posterior in zip(beams, posteriors, strict=True):
            emissions = []
            for word, (first, after) in words:
                start = int(frames[first])
                stop = int(frames[max(after - 1, first)]) + 1
                for token in _TOKEN.findall(word):
                    symbol = token if is_marker(token) else WORD_START + token
                    emissions.append(Emission(symbol, start, stop, float(peaks[start:stop].min())))
            found = Hypothesis.from_symbols(emissions, self.max_depth)
            hypotheses.append(Hypothesis(found.text, found.words, float(score), posterior))
        return hypotheses


def with_room_for_spaces(scores: FrameScores, symbols: Sequence[str]) -> tuple[FrameScores, NDArray[np.intp]]:
    """Our networks write no boundary beside a marker, and pyctcdecode needs one: add frames that allow it.

    Also give the frame of `scores` that each new one stands at.
    """
    markers = [index for index, symbol in enumerate(symbols) if is_marker(symbol)]
    frames = np.arange(len(scores))
    if not markers:
        return scores, frames
    likeliest = np.where(
        scores[:, markers].max(axis=1) > _LOWEST_TRIED, scores[:, markers].argmax(axis=1), -1
    )
    changes = np.flatnonzero(np.diff(likeliest)) + 1
    either = np.where(np.isin(symbols, (BLANK, WORD_BOUNDARY)), np.log(0.5), 10 * _LOWEST_TRIED)
    return np.insert(scores, changes, either, axis=0), np.insert(frames, changes, changes)
