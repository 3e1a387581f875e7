"""PORTMEDIA: French calls to book festival tickets, and Italian calls to book a hotel."""

import logging
from collections.abc import Iterator
from pathlib import Path

from hf_slu.corpora.formats.transcriber import read_transcriber
from hf_slu.corpora.items import Part, Skipped
from hf_slu.corpora.source import Source, fold
from hf_slu.errors import SLUError

logger = logging.getLogger(__name__)

# ESPnet's division of the sorted files.
_DIALOGUES = {
    "fr": {"train": 400, "validation": 100, "test": 200},
    "it": {"train": 304, "validation": 100, "test": 200},
}
_WRONG_AUDIO = ("fr", "08730_887")


def read_portmedia(source: Source) -> Iterator[Part]:
    found = source.require("*.xml", "*.trs")
    # The distribution keeps dialogues in BLOCK folders; XML elsewhere is documentation.
    in_blocks = [path for path in found if any(fold(part).startswith("block") for part in path.parent.parts)]
    languages = sorted({_language(path) for path in in_blocks or found})
    language = source.language or languages[0]
    if language not in languages:
        raise SLUError(
            f"{source.path}: found no dialogue in {language!r}; looked for fr in PMDOM2FR and it in PMLANG3IT"
        )
    if len(languages) > 1 and not source.language:
        logger.info("Converting the French part; --language it converts the Italian one")
    paths = [path for path in in_blocks or found if _language(path) == language]
    for path, split in zip(paths, _splits(len(paths), _DIALOGUES[language]), strict=True):
        if (language, path.stem) == _WRONG_AUDIO:
            yield Part(split, [Skipped("dialogue annotated on the wrong audio", str(path))])
            continue
        transcript, audio_name = read_transcriber(path, _operators)
        transcript.language = language
        recording = source.recording(path.stem, path) or source.recording(audio_name, path)
        yield Part(split, transcript.utterances(path.stem, recording, channel=0))


def _language(path: Path) -> str:
    return "it" if "pmlang3it" in fold(str(path.absolute())) else "fr"


def _operators(names: dict[str, str]) -> set[str]:
    return {speaker for speaker, name in names.items() if fold(name).startswith(("compère", "compere"))}


def _splits(count: int, sizes: dict[str, int]) -> list[str]:
    splits = [split for split, size in sizes.items() for _ in range(size)]
    if count != len(splits):
        logger.warning(
            "Found %d dialogues, not %d: the splits keep the usual shares, but are not the published ones",
            count,
            len(splits),
        )
    return [splits[index * len(splits) // count] for index in range(count)]
