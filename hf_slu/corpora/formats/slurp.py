"""SLURP's gold sentences."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from hf_slu.corpora.formats import fields
from hf_slu.corpora.formats.spans import Span, plain_word, tag
from hf_slu.corpora.tables import read_table
from hf_slu.errors import SLUError, located
from hf_slu.text.tagged import TaggedText

_COLUMNS = ("slurp_id", "scenario", "action", "tokens", "entities", "recordings")


class GoldSentence(NamedTuple):
    """`tokens` are in lower case. Each entity is its label and the indices of its tokens."""

    id: str
    scenario: str
    action: str
    tokens: list[str]
    entities: list[tuple[str, list[int]]]
    recordings: list[str]
    origin: str

    @property
    def intent(self) -> str:
        return f"{self.scenario}_{self.action}"

    @property
    def fillers(self) -> list[tuple[str, str]]:
        """The entities as SLURP's scorer reads them."""
        return [(label, " ".join(self.tokens[at] for at in span)) for label, span in self.entities]

    @property
    def text(self) -> TaggedText:
        words = list(map(plain_word, self.tokens))
        spans = (Span(fields.label(label), min(span), max(span) + 1) for label, span in self.entities)
        return tag(words, spans).reword(word.split() for word in words)


def read_gold(path: Path) -> Iterator[GoldSentence]:
    for cells, origin in read_table(path, _COLUMNS):
        with located(f"{origin}: not a SLURP gold row"):
            try:
                sentence = _sentence(cells, origin)
            except KeyError as error:
                raise SLUError(f"it lacks {error}") from None
            except (TypeError, AttributeError):
                raise SLUError("its tokens, entities or recordings have the wrong form") from None
        yield sentence


def _sentence(cells: dict[str, Any], origin: str) -> GoldSentence:
    name, scenario, action = (fields.required(cells, key) for key in ("slurp_id", "scenario", "action"))
    tokens = [token["surface"].lower() for token in cells["tokens"]]
    entities = [(fields.required(entity, "type"), entity["span"]) for entity in cells["entities"]]
    for _, span in entities:
        if not span or not all(isinstance(at, int) and 0 <= at < len(tokens) for at in span):
            raise SLUError(f"a span must list token indices from 0 to {len(tokens) - 1}, not {span!r:.60}")
    recordings = [fields.required(recording, "file") for recording in cells.get("recordings", ())]
    return GoldSentence(name, scenario, action, tokens, entities, recordings, origin)
