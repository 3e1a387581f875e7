"""Every corpus and format that `prepare` converts."""

import difflib
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from hf_slu.corpora.items import Part
from hf_slu.corpora.layouts import media
from hf_slu.corpora.source import Source
from hf_slu.errors import SLUError


@dataclass(frozen=True, slots=True)
class Corpus:
    """`language` goes to the rows for which neither the files nor the user give one."""

    name: str
    title: str
    read: Callable[[Source], Iterable[Part]]
    language: str | None = None


CORPORA = {corpus.name: corpus for corpus in (Corpus("media", "MEDIA", media.read_media, "fr"),)}


def find_corpus(name: str) -> Corpus:
    """Look a corpus up by its name or title, however it is capitalised or hyphenated."""
    for corpus in CORPORA.values():
        if _bare(name) in (_bare(corpus.name), _bare(corpus.title)):
            return corpus
    close = difflib.get_close_matches(name.lower(), CORPORA, n=1)
    hint = f"did you mean {close[0]}? " if close else ""
    raise SLUError(f"unknown corpus {name!r}; {hint}Choose from: {', '.join(CORPORA)}")


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
