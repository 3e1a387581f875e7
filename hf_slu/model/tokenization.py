"""Tagged text to symbols and back: characters or subwords, an opener a label, and one shared closer."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, ClassVar

from transformers import PreTrainedTokenizer

from hf_slu.errors import SLUError
from hf_slu.model.configuration import InstalledCode
from hf_slu.text.normalization import normalize
from hf_slu.text.tagged import CLOSER, TaggedText, opener

BLANK = "[blank]"
WORD_BOUNDARY = "|"
WORD_START = "▁"


def is_marker(symbol: str) -> bool:
    return symbol.endswith(CLOSER)


@cache
def spelling(symbol: str) -> str:
    """Give a symbol's letters, after a space if it ends the word before. What is in [brackets] is silent."""
    return " " if symbol == WORD_BOUNDARY else re.sub(r"\[.+\]", "", symbol).replace(WORD_START, " ").lower()


def spell(tokens: Iterable[str]) -> Iterator[str]:
    """Split words into characters. A marker also ends a word, so no boundary is spent beside it."""
    after_word = False
    for token in tokens:
        if is_marker(token):
            yield token
        else:
            yield from WORD_BOUNDARY + token if after_word else token
        after_word = not is_marker(token)


class SLUTokenizer(InstalledCode, PreTrainedTokenizer):
    """Normalises tagged text, then spells it. A character or label that it lacks is an error."""

    vocab_files_names: ClassVar = {"vocab_file": "vocab.json"}
    model_input_names: ClassVar = ["input_ids", "attention_mask"]

    def __init__(
        self,
        vocab_file: str | None = None,
        symbols: Sequence[str] | None = None,
        language: str | None = None,
        **kwargs: Any,
    ) -> None:
        if symbols is None:
            if vocab_file is None:
                raise SLUError("the tokenizer's vocab.json is missing")
            vocab = json.loads(Path(vocab_file).read_text(encoding="utf-8"))
            symbols = sorted(vocab, key=vocab.get)
        self.symbols = tuple(symbols)
        self.language = language
        self._ids = {symbol: index for index, symbol in enumerate(self.symbols)}
        super().__init__(**{"pad_token": BLANK, "special_tokens_pattern": "none"} | kwargs, language=language)

    @classmethod
    def from_texts(cls, texts: Iterable[TaggedText | str], language: str | None = None) -> "SLUTokenizer":
        """Make the smallest tokenizer that can write `texts`."""
        characters: set[str] = set()
        markers: set[str] = set()
        for text in texts:
            text = normalize(TaggedText.parse(text) if isinstance(text, str) else text, language)
            characters.update(*text.words)
            markers.update(opener(concept.label) for concept in text.concepts)
        closers = [CLOSER] if markers else []
        return cls(
            symbols=[BLANK, WORD_BOUNDARY, *sorted(characters), *closers, *sorted(markers)], language=language
        )

    @property
    def vocab_size(self) -> int:
        return len(self.symbols)

    @property
    def labels(self) -> list[str]:
        return [symbol[1:-1] for symbol in self.symbols if is_marker(symbol) and symbol != CLOSER]

    @cached_property
    def alphabet(self) -> frozenset[str]:
        """The letters that words may have."""
        return frozenset("".join(spelling(s) for s in self.symbols if not is_marker(s))) - {" "}

    @property
    def has_subwords(self) -> bool:
        return WORD_BOUNDARY not in self._ids

    @cached_property
    def boundary_id(self) -> int:
        """The symbol that ends a word and writes nothing, or else the blank."""
        return next((self._ids[s] for s in (WORD_BOUNDARY, WORD_START) if s in self._ids), self._ids[BLANK])

    def get_vocab(self) -> dict[str, int]:
        return dict(self._ids)

    def tokenize(self, text: str, **kwargs: Any) -> list[str]:
        if is_marker(text) and text in self._ids:
            return [text]
        return list(self._split(normalize(TaggedText.parse(text), self.language).tokens(shared_closer=True)))

    def ids_of(self, tokens: Iterable[str]) -> list[int]:
        """Encode words and markers that are already normalised."""
        return [self._convert_token_to_id(symbol) for symbol in self._split(tokens)]

    def convert_tokens_to_string(self, tokens: Iterable[str]) -> str:
        spaced = (f" {token} " if is_marker(token) else spelling(token) for token in tokens)
        return str(TaggedText.repair("".join(spaced)))

    def save_vocabulary(self, save_directory: str, filename_prefix: str | None = None) -> tuple[str]:
        path = Path(save_directory, f"{filename_prefix}-vocab.json" if filename_prefix else "vocab.json")
        path.write_text(json.dumps(self._ids, ensure_ascii=False, indent=2), encoding="utf-8")
        return (str(path),)

    def _split(self, tokens: Iterable[str]) -> Iterator[str]:
        if not self.has_subwords:
            return spell(tokens)
        return iter(
            self._longest_subword.findall("".join(t if is_marker(t) else WORD_START + t for t in tokens))
        )

    @cached_property
    def _longest_subword(self) -> re.Pattern[str]:
        return re.compile("|".join([*map(re.escape, sorted(self.symbols, key=len, reverse=True)), "."]))

    def _convert_token_to_id(self, token: str) -> int:
        if token not in self._ids:
            raise SLUError(f"the model cannot write {token!r}: its training text had none")
        return self._ids[token]

    def _convert_id_to_token(self, index: int) -> str:
        return self.symbols[index]

    def _decode(self, token_ids: int | list[int], group_tokens: bool | None = None, **unused: Any) -> str:
        """Merge repeats in frame predictions only: unlike encoded text, they have blanks before symbols."""
        symbols = [
            self.symbols[i] for i in ([token_ids] if isinstance(token_ids, int) else token_ids) if i >= 0
        ]
        if len(symbols) == 1 and is_marker(symbols[0]):
            return symbols[0]
        runs = [symbol for symbol, _ in groupby(symbols)]
        if group_tokens is None:
            group_tokens = BLANK in runs[:-1]
        return self.convert_tokens_to_string(runs if group_tokens else symbols)
