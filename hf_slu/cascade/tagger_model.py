"""A tagger's model folder: its levels, its values and its intents, each in a subfolder."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from hf_slu.cascade.tagging import Tagged, TaggedSide, doubted
from hf_slu.cascade.transcript import Transcript
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import loading, located
from hf_slu.model_folder import CONFIG_FILE, FORMAT_VERSION, TAGGER, part_folders, read_config
from hf_slu.tagger.labellers import CRFLabeller, Labeller
from hf_slu.tagger.sentences import Reading
from hf_slu.tagger.tagger import Tagger
from hf_slu.text.tagged import TaggedText
from hf_slu.text.values import ValueTable
from hf_slu.themes.linear import IntentClassifier

Method = Literal["crf", "network"]


@dataclass(frozen=True)
class TaggerModel:
    """`syntax` names the fields that it was trained with. `pretrained` has its `vectors` or its `encoder`."""

    tagger: Tagger
    method: Method
    language: str | None
    syntax: Sequence[str]
    values: ValueTable
    intents: IntentClassifier | None
    pretrained: Mapping[str, Any]

    by_conversation = False

    @classmethod
    def load(cls, folder: Path) -> "TaggerModel":
        config = read_config(folder)
        with loading(folder):
            with located(folder):
                parts = part_folders(folder, config["parts"])
            pretrained = _load_pretrained(parts)
            levels = {
                name: _load_level(config["method"], parts[name], pretrained) for name in config["levels"]
            }
            intents = IntentClassifier.load(parts["intents"]) if "intents" in parts else None
            method, language, syntax = (config[name] for name in ("method", "language", "syntax"))
            values = ValueTable.load(parts["values"])
            return cls(Tagger(levels), method, language, syntax, values, intents, pretrained)

    def save(self, folder: Path) -> None:
        parts = {**self.tagger.levels, **self.pretrained, "values": self.values}
        parts |= {"intents": self.intents} if self.intents else {}
        for name, part in parts.items():
            (folder / name).mkdir()
            part.save(folder / name)
        config = {"model_type": TAGGER, "format_version": FORMAT_VERSION, "parts": [*parts]}
        config |= {"method": self.method, "levels": [*self.tagger.levels]}
        config |= {"language": self.language, "syntax": self.syntax}
        (folder / CONFIG_FILE).write_text(json.dumps(config, indent=2) + "\n")

    def results(self, rows: Sequence[Utterance], transcripts: Sequence[Transcript]) -> list[dict[str, Any]]:
        """The two sides of a call are tagged apart."""
        sides = [transcript.sides() for transcript in transcripts]
        readings = [
            Reading.of([word.text for word in side], self.values.language, transcript.syntax)
            for transcript, each in zip(transcripts, sides, strict=True)
            for side in each
        ]
        taggings = iter(self.tagger.tag(readings))
        calls = [[*map(TaggedSide, each, islice(taggings, len(each)))] for each in sides]
        return [*map(self._result, transcripts, calls, self._intents(calls))]

    def _intents(self, calls: Sequence[Sequence[TaggedSide]]) -> list[str | None]:
        if not (self.intents and calls):
            return [None] * len(calls)
        spoken = ([side.tagging.spoken for side in sides] for sides in calls)
        texts = [each[0] if len(each) == 1 else TaggedText.parse(" ".join(map(str, each))) for each in spoken]
        best = self.intents.scores(texts).argmax(1)
        return [
            self.intents.intents[at] if text.words else None for at, text in zip(best, texts, strict=True)
        ]

    def _result(
        self, transcript: Transcript, sides: Sequence[TaggedSide], intent: str | None
    ) -> dict[str, Any]:
        tagged = Tagged.in_turns([Tagged.of(side, self.values) for side in sides])
        sureness = [side.tagging.score for side in sides if side.tagging.score is not None]
        score = doubted(min(sureness), tagged.words) if sureness else None
        result = transcript.result(tagged.text, intent, score)
        for details, concept in zip(tagged.concepts, tagged.text.concepts, strict=True):
            result["concepts"].append(details | {"parent": concept.parent})
        if tagged.words != transcript.details:
            result["words"] = [word.to_dict() for word in tagged.words]
        return result


def _load_pretrained(parts: Mapping[str, Path]) -> dict[str, Any]:
    if "encoder" in parts:
        from hf_slu.tagger.encoder import TextEncoder

        return {"encoder": TextEncoder.load(parts["encoder"])}
    if "vectors" in parts:
        from hf_slu.tagger.vectors import WordVectors

        return {"vectors": WordVectors.load(parts["vectors"])}
    return {}


def _load_level(method: Method, folder: Path, pretrained: Mapping[str, Any]) -> Labeller:
    if method == "crf":
        return CRFLabeller.load(folder)
    from hf_slu.tagger.neural import NeuralLabeller

    return NeuralLabeller.load(folder, *pretrained.values())
