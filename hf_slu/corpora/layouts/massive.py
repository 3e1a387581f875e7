"""MASSIVE: SLURP's sentences in some fifty languages, as text."""

from collections.abc import Iterator

from hf_slu.corpora.formats.massive import read_locale
from hf_slu.corpora.items import Part
from hf_slu.corpora.source import Source


def read_massive(source: Source) -> Iterator[Part]:
    """Read every locale, or those of `source.language`. Locales share their ids, so several need a prefix."""
    locale = (source.language or "??").replace("_", "-")
    paths = source.documents(f"{locale}.jsonl" if "-" in locale else f"{locale}-??.jsonl")
    for path in paths:
        yield from read_locale(path, id_prefix=f"{path.stem}/" if len(paths) > 1 else "")
