"""Scoring of SLURP's gold and prediction files by the rules of its own scorer."""

from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from hf_slu.corpora.formats.slurp import read_gold
from hf_slu.corpora.tables import read_table
from hf_slu.errors import SLUError
from hf_slu.scoring.f1 import matches
from hf_slu.scoring.fillers import Filler, labelled_words
from hf_slu.scoring.measures import Measures, accuracy
from hf_slu.scoring.slu_f1 import slu_f1_tallies
from hf_slu.text.tagged import TaggedText
from hf_slu.workflows.score.rows import Scorable, count_and_warn, path_of

_COLUMNS = ("slurp_id", "file", "scenario", "action", "entities", "id", "text", "intent")
_DEFINITIONS = dict.fromkeys(("precision", "recall", "f1"), "SLURP's: type and filler") | {
    "intent_accuracy": "SLURP's: scenario and action"
}


class _Meaning(NamedTuple):
    scenario: str
    action: str
    entities: list[Filler]


class SlurpScorer:
    """Predictions name a recording by `file` or a sentence by `slurp_id`. Manifests are read too."""

    def __init__(self, gold: Scorable) -> None:
        self._gold: dict[str, dict[str, _Meaning]] = {"file": {}, "slurp_id": {}}
        for sentence in read_gold(Path(path_of(gold))):
            meaning = _Meaning(sentence.scenario, sentence.action, sentence.fillers)
            self._gold["slurp_id"][sentence.id] = meaning
            self._gold["file"] |= dict.fromkeys(sentence.recordings, meaning)

    def measure(self, source: Scorable) -> Measures:
        key, predictions = self._read_predictions(source)
        gold = self._gold[key]
        ids = [name for name in gold if name in predictions]
        if predictions and not ids:
            raise SLUError(
                f"{source}: no prediction is for this gold file; the first is for {next(iter(predictions))!r}"
            )
        rows = [(gold[name], predictions[name]) for name in ids]
        fillers = [said.entities for said, _ in rows], [heard.entities for _, heard in rows]
        tallies = {
            "f1": matches(*fillers),
            **slu_f1_tallies(*fillers),
            "intent_accuracy": accuracy(said[:2] == heard[:2] for said, heard in rows),
            "scenario_accuracy": accuracy(said.scenario == heard.scenario for said, heard in rows),
            "action_accuracy": accuracy(said.action == heard.action for said, heard in rows),
        }
        missing = count_and_warn(
            (name for name in gold if name not in predictions), "Gold rows with no prediction, skipped"
        )
        extra = count_and_warn(
            (name for name in predictions if name not in gold), "Predictions with no gold row, skipped"
        )
        return Measures(ids, [None] * len(ids), tallies, fillers, _DEFINITIONS, missing, extra)

    def _read_predictions(self, source: Scorable) -> tuple[str, dict[str, _Meaning]]:
        key, predictions, repeated = "", {}, []
        for row, origin in read_table(path_of(source), _COLUMNS):
            try:
                if "entities" not in row and "text" in row:
                    row = self._from_manifest(row)
                key = key or ("slurp_id" if "slurp_id" in row and "file" not in row else "file")
                entities = [(_text(entity["type"]), _text(entity["filler"])) for entity in row["entities"]]
                if (name := str(row[key])) in predictions:
                    repeated.append(name)
                predictions[name] = _Meaning(row["scenario"], row["action"], entities)
            except (LookupError, TypeError, AttributeError) as error:
                cause = f"it lacks {error}" if isinstance(error, KeyError) else error
                raise SLUError(f"{origin}: not a SLURP prediction: {cause}") from None
        count_and_warn(repeated, "Predictions given again, of which the last is kept")
        return key or "file", predictions

    def _from_manifest(self, row: dict[str, Any]) -> dict[str, Any]:
        """An id is a recording's name, with or without its folder and suffix, or a sentence's number."""
        name = PurePosixPath(str(row["id"])).name
        scenario, _, action = (row.get("intent") or "").partition("_")
        fillers = labelled_words(TaggedText.repair(row["text"]))
        return {
            **({"slurp_id": name} if name.isdecimal() else {"file": name.removesuffix(".flac") + ".flac"}),
            "scenario": scenario,
            "action": action,
            "entities": [{"type": label, "filler": words} for label, words in fillers],
        }


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"an entity's type and filler are text, not {value!r:.40}")
    return value
