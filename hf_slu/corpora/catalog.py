"""Every corpus and format that `prepare` converts."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from hf_slu.corpora.items import Part
from hf_slu.corpora.layouts import massive, media, portmedia, slue, slurp, toolkits, transcribed
from hf_slu.corpora.source import Source
from hf_slu.errors import SLUError, nearest


@dataclass(frozen=True, slots=True)
class Corpus:
    """`language` is its rows' default. `option` names a field of `Source` that few corpora read."""

    name: str
    title: str
    read: Callable[[Source], Iterable[Part]]
    language: str | None = None
    option: str | None = None


CORPORA = {
    corpus.name: corpus
    for corpus in (
        Corpus("media", "MEDIA", media.read_media, "fr"),
        Corpus("portmedia", "PORTMEDIA", portmedia.read_portmedia),
        Corpus("ester1", "ESTER 1", transcribed.read_transcribed, "fr", "themes"),
        Corpus("ester2", "ESTER 2", transcribed.read_transcribed, "fr", "themes"),
        Corpus("quaero", "QUAERO", transcribed.read_with_entities, "fr", "themes"),
        Corpus("etape", "ETAPE", transcribed.read_with_entities, "fr", "themes"),
        Corpus("epac", "EPAC", transcribed.read_transcribed, "fr", "themes"),
        Corpus("repere", "REPERE", transcribed.read_transcribed, "fr", "themes"),
        Corpus("decoda", "DECODA", transcribed.read_decoda, "fr", "themes"),
        Corpus("slurp", "SLURP", slurp.read_slurp, "en"),
        Corpus("slue", "SLUE-VoxPopuli", slue.read_slue, "en"),
        Corpus("massive", "MASSIVE", massive.read_massive),
        Corpus("transcriber", "Transcriber folder", transcribed.read_transcribed, option="themes"),
        Corpus("stm", "STM files", toolkits.read_stm_folder),
        Corpus("kaldi", "Kaldi directory", toolkits.read_kaldi),
        Corpus("speechbrain", "SpeechBrain CSV", toolkits.read_speechbrain, option="text_column"),
        Corpus("nemo", "NeMo manifest", toolkits.read_nemo, option="text_column"),
        Corpus("audiofolder", "Audio folder", toolkits.read_audiofolder, option="text_column"),
        Corpus("conll", "CoNLL files", toolkits.read_conll_folder),
    )
}


def find_corpus(name: str) -> Corpus:
    """Look a corpus up by its name or title, however it is capitalised or hyphenated."""
    for corpus in CORPORA.values():
        if _bare(name) in (_bare(corpus.name), _bare(corpus.title)):
            return corpus
    raise SLUError(f"unknown corpus {name!r}; {nearest(name, CORPORA)}")


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
