"""MEDIA: French calls to book a hotel."""

import logging
from collections.abc import Iterator
from pathlib import Path

from hf_slu.corpora.formats.media_xml import read_dialogue
from hf_slu.corpora.formats.safe_xml import place, read_xml
from hf_slu.corpora.formats.transcriber import read_transcriber
from hf_slu.corpora.items import ACTIVE_CHANNEL, Item, Part, Repaired
from hf_slu.corpora.source import Source, fold
from hf_slu.errors import SLUError
from hf_slu.text.label_sets import full_label, relax

logger = logging.getLogger(__name__)

_FILES = {"train": "media_lot*.xml", "validation": "media_testHC_a_blanc.xml", "test": "media_testHC.xml"}
_DISTRIBUTED = (*(f"media_lot{number}.xml" for number in range(1, 5)), _FILES["validation"], _FILES["test"])
_TEST2_SUFFIX = "_HC.xml"
_WRONG_END_TIMES = {("70", 344.408): 321.0}


def read_media(source: Source) -> Iterator[Part]:
    source.require(*_FILES.values())
    seen = set()
    for split, pattern in _FILES.items():
        for path in source.find(pattern):
            dialogues = list(read_xml(path).iter("dialogue"))
            if not dialogues:
                raise SLUError(f"{path}: looked at every depth for dialogue elements, and found none")
            for dialogue in dialogues:
                if not (name := dialogue.get("id")):
                    raise SLUError(f"{place(path, dialogue)}: the dialogue has no id")
                seen.add(fold(name))
                other_name = dialogue.get("audioFilename", "")
                recording = source.recording(name, path) or source.recording(other_name, path)
                yield Part(split, read_dialogue(dialogue, path, recording))
    unseen = {path.name[: -len(_TEST2_SUFFIX)]: path for path in source.find(f"*{_TEST2_SUFFIX}")}
    unseen = {name: path for name, path in unseen.items() if fold(name) not in seen}
    if missing := [name for name in _DISTRIBUTED if not source.find(name)]:
        consequence = "; any of their dialogues in semantizer_files go to test2" if unseen else ""
        logger.info("Converting without %s%s", ", ".join(missing), consequence)
    for name, path in unseen.items():
        yield Part("test2", _read_test2(name, path, source.recording(name, path)))


def _read_test2(name: str, path: Path, recording: Path | None) -> Iterator[Item]:
    transcript, _ = read_transcriber(path, _all_but_the_caller)
    transcript.spans = [span._replace(label=_as_in_other_splits(span.label)) for span in transcript.spans]
    for segment in transcript.segments:
        if end := _WRONG_END_TIMES.get((name, segment.end)):
            segment.end = end
            yield Repaired("known wrong end time corrected", segment.origin)
    # These files do not say which side the caller is on.
    yield from transcript.utterances(name, recording, ACTIVE_CHANNEL)


def _as_in_other_splits(label: str) -> str:
    concept = relax(label)
    return full_label(concept, label.removeprefix(concept))


def _all_but_the_caller(names: dict[str, str]) -> set[str]:
    callers = [speaker for speaker, name in names.items() if name.lower().startswith("s")]
    return set(names) - set(callers[:1])
