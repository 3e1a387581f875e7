"""CoNLL files: a word and its BIO tag on each line."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from hf_slu.corpora.formats import fields
from hf_slu.corpora.formats.spans import Span, plain_word, tag
from hf_slu.corpora.text_files import read_text
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError

# BIOES and BILOU add E or L for a span's last word, and S or U for a span of one.
_TAG = re.compile(r"O|([BIELSU])-(.+)", re.IGNORECASE)


def read_conll(path: Path, name: str) -> Iterator[Utterance]:
    """Sentences are named `name:1`, `name:2` and so on."""
    text = unicodedata.normalize("NFC", read_text(path))
    lines = [(number, line.split()) for number, line in enumerate(text.split("\n"), 1)]
    lines = [(number, columns) for number, columns in lines if not _is_comment(columns)]
    blocks = groupby(lines, key=lambda line: bool(line[1]) and line[1][0] != "-DOCSTART-")
    for index, sentence in enumerate((list(block) for is_sentence, block in blocks if is_sentence), 1):
        words = [plain_word(columns[0]) for _, columns in sentence]
        origin = f"{path}, row {sentence[0][0]}"
        yield Utterance(f"{name}:{index}", text=tag(words, _spans(sentence, path)), origin=origin)


def _is_comment(columns: list[str]) -> bool:
    return bool(columns) and columns[0].startswith("#") and not _TAG.fullmatch(columns[-1])


def _spans(sentence: list[tuple[int, list[str]]], path: Path) -> list[Span]:
    spans: list[Span] = []
    continuable = None
    for position, (number, columns) in enumerate(sentence):
        if len(columns) < 2 or not (found := _TAG.fullmatch(columns[-1])):
            raise SLUError(
                f"{path}, row {number}: expected a word, then a tag such as O, B-city or I-city, "
                f"apart by spaces or a tab, not {' '.join(columns)!r:.80}"
            )
        prefix = (found[1] or "O").upper()
        label = found[2] and fields.label(found[2])
        if prefix in "IEL" and label == continuable:
            spans[-1] = spans[-1]._replace(stop=position + 1)
        elif label:
            spans.append(Span(label, position, position + 1))
        continuable = label if prefix in "BI" else None
    return spans
