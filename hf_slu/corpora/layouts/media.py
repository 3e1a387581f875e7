"""MEDIA: French calls to book a hotel."""

from collections.abc import Iterator

from hf_slu.corpora.formats.media_xml import read_dialogue
from hf_slu.corpora.formats.safe_xml import place, read_xml
from hf_slu.corpora.items import Part
from hf_slu.corpora.source import Source
from hf_slu.errors import SLUError

_FILES = {"train": "media_lot*.xml", "validation": "media_testHC_a_blanc.xml", "test": "media_testHC.xml"}


def read_media(source: Source) -> Iterator[Part]:
    source.require(*_FILES.values())
    for split, pattern in _FILES.items():
        for path in source.find(pattern):
            for dialogue in read_xml(path).iter("dialogue"):
                if not (name := dialogue.get("id")):
                    raise SLUError(f"{place(path, dialogue)}: the dialogue has no id")
                recording = source.recording(name, path) or source.recording(
                    dialogue.get("audioFilename", ""), path
                )
                yield Part(split, read_dialogue(dialogue, path, recording))
