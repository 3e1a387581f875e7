"""The figures that `score` gives: the name of each, the counts that it comes from and what it follows."""

from collections.abc import Mapping
from typing import NamedTuple

from hf_slu.scoring.counts import Counts


class Figure(NamedTuple):
    """The figure is the `attribute` of the counts named `tally`."""

    title: str
    tally: str
    attribute: str
    definition: str

    @property
    def is_rate(self) -> bool:
        return self.attribute != "nce"

    def written(self, value: float | None, sign: str = "", digits: int = 2) -> str:
        """`digits` are those of a percentage. `sign` is "+" for a difference."""
        if value is None:
            return "n/a"
        return f"{value:{sign}.{digits}%}" if self.is_rate else f"{value:{sign}.3f}"


def _rate(name: str, title: str, definition: str, attribute: str = "rate") -> dict[str, Figure]:
    return {name: Figure(title, name, attribute, definition)}


def _precision_recall_f1(prefix: str, title: str, definition: str) -> dict[str, Figure]:
    return {
        f"{prefix}{attribute}": Figure(title.format(name), f"{prefix}f1", attribute, definition)
        for attribute, name in (("precision", "precision"), ("recall", "recall"), ("f1", "F1"))
    }


FIGURES: dict[str, Figure] = {
    **_rate("wer", "Word error rate", "sclite's costs"),
    **_rate("character_error_rate", "Character error rate", "fewest edits, with spaces"),
    **_rate("cer", "Concept error rate (CER)", "sclite's costs; labels"),
    **_rate("cver", "CVER", "sclite's costs; values, else words"),
    **_rate("u_cver", "u-CVER", "sclite's costs; words"),
    **_rate("unseen_error_rate", "Error on unseen pairs", "label-value pairs not in training"),
    **_rate("ser", "Slot error rate (SER)", "LNE's costs and pairing"),
    **_rate("eter", "ETER", "α = 0.5; not LNE's tool"),
    **_precision_recall_f1("", "Concept {}", "label and value, in any order"),
    **_precision_recall_f1("label_", "Label {}", "label alone, in any order"),
    **_precision_recall_f1("slu_word_", "Word-distance {}", "SLURP's"),
    **_precision_recall_f1("slu_character_", "Character-distance {}", "SLURP's"),
    **_precision_recall_f1("slu_", "SLU-{}", "SLURP's, over both distances"),
    **_rate("slue_f1", "SLUE F1", "combined labels and words", "f1"),
    **_rate("slue_label_f1", "SLUE label-F1", "combined labels", "f1"),
    **_rate("exact_match", "Exact match", "every concept, and the intent"),
    **_rate("intent_accuracy", "Intent accuracy", "rows with a reference intent"),
    **_rate("scenario_accuracy", "Scenario accuracy", "SLURP's"),
    **_rate("action_accuracy", "Action accuracy", "SLURP's"),
    **_rate("nce", "Concept NCE", "right as CVER counts", "nce"),
    **_rate("label_nce", "Label NCE", "right as CER counts", "nce"),
    **_rate("word_nce", "Word NCE", "sclite's", "nce"),
}


def definitions_for(variant: str, label_set: str, normalized: bool, words_differ: bool) -> dict[str, str]:
    """Give the definitions that depend on how tagged text was scored."""
    costs = "SpeechBrain's" if variant == "speechbrain" else "sclite's costs"
    return {
        "wer": f"{costs}; {'normalised' if normalized else 'as written'}",
        "cer": f"{costs}; {label_set} labels",
        "cver": f"{costs}; {'words' if variant == 'speechbrain' else 'values, else words'}",
        "u_cver": f"{costs}; words",
        "ser": "LNE's, on aligned words" if words_differ else FIGURES["ser"].definition,
    }


def figures_of(totals: Mapping[str, Counts]) -> dict[str, float | None]:
    """Give the figures whose counts are there."""
    return {
        name: getattr(totals[figure.tally], figure.attribute)
        for name, figure in FIGURES.items()
        if figure.tally in totals
    }
