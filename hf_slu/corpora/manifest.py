"""Manifests: one utterance a row."""

import json
from pathlib import Path

from hf_slu.audio.reading import AudioSource
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import located
from hf_slu.files import PathLike
from hf_slu.text.tagged import TaggedText


def read_manifest(path: PathLike) -> list[Utterance]:
    path = Path(path)
    utterances = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        row, origin = json.loads(line), f"{path}, row {number}"
        with located(origin):
            audio = AudioSource(path.parent / row["audio"], row.get("start"), row.get("end"), row.get("channel"))
            text = TaggedText.parse(row["text"])
        utterances.append(Utterance(row["id"], audio, text, speaker=row.get("speaker"), origin=origin))
    return utterances
