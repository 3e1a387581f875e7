"""What a rule can ask about a hypothesis. Each is computed when first asked for."""

from collections.abc import Hashable
from functools import cached_property

from hf_slu.confidence.calibration import log_odds_of
from hf_slu.confidence.decision.decoders import DECODERS, Frames, Rescored
from hf_slu.confidence.decision.neighbours import Standing, listed_concepts, standing
from hf_slu.confidence.evidence import Evidence, with_values
from hf_slu.decoding.hypothesis import Hypothesis

SCORE, LISTED = "score", "listed values"
FREE = (SCORE, "search margin")
OF_DECODERS = tuple(f"{decoder} {figure}" for decoder in DECODERS for figure in ("margin", "fit"))
OF_LISTS = ("list margin", "list fit")
MEASURES = (*FREE, LISTED, *OF_DECODERS, *OF_LISTS)

_RIVALS = 4
_FAR, _FAR_WHEN_LENIENT = 25.0, 12.0


class Measures(dict[str, float]):
    """`score` is in log odds. A margin is the lead over the best rival: above 0, that decoder agrees.

    A fit is the lead over the network's own reading, or, for an edit, the exact form's over the edited one.
    """

    def __init__(self, evidence: Evidence, score: float) -> None:
        super().__init__({SCORE: float(log_odds_of(score)), LISTED: len(listed_concepts(evidence))})
        self._evidence = evidence

    def __missing__(self, name: str) -> float:
        source = name.split()[0]
        margin, fit = self._of_lists() if source == "list" else self._of_decoder(source)
        far = _FAR_WHEN_LENIENT if source == "list" else _FAR
        for figure, value in (("margin", margin), ("fit", fit)):
            self[f"{source} {figure}"] = float(min(max(value, -far), far))
        return self[name]

    def _of_lists(self) -> tuple[float, float]:
        """A result is as doubtful as its weakest value."""
        standings = [standing(self._evidence, concept) for concept in listed_concepts(self._evidence)]
        leads, fits = zip(*standings or [Standing(0, 0)], strict=True)
        return min(leads), min(fits)

    def _of_decoder(self, decoder: str) -> tuple[float, float]:
        if decoder == "search":
            best, *rivals = (each.score for each in self._candidates)
            fit = 0.0
        else:
            best, *rivals = (each.score(decoder) for each in self._rescored)
            fit = best if decoder == "exact" else self._rescored[0].score("exact") - best
        return best - max(rivals) if rivals else _FAR, fit

    @cached_property
    def _candidates(self) -> list[Hypothesis]:
        """The best hypothesis, then the best one for each other meaning."""
        evidence = self._evidence
        by_meaning: dict[Hashable, Hypothesis] = {}
        for each in evidence.hypotheses:
            concepts = tuple((c.label, c.value) for c in with_values(each, evidence.values).concepts)
            # Free of the language model, a reading with no concept would win every time.
            if concepts or not evidence.text.concepts:
                by_meaning.setdefault(concepts or each.text.words, each)
        return list(by_meaning.values())[: 1 + _RIVALS]

    @cached_property
    def _rescored(self) -> list[Rescored]:
        frames = Frames(self._evidence.scores, self._evidence.tokenizer)
        return [Rescored(each.text, frames) for each in self._candidates]
