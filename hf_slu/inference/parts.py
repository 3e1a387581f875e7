"""The fitted parts of a model folder, each in a subfolder of its name, and what they make of frame scores."""

import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from hf_slu.confidence.assessment import Confidence
from hf_slu.decoding.decoder import Decoder
from hf_slu.decoding.greedy import FrameScores, decode_greedily
from hf_slu.decoding.hypothesis import Hypothesis
from hf_slu.decoding.kenlm_search import BINARY_FILE, KenLMSearch
from hf_slu.decoding.language_model import LanguageModel
from hf_slu.decoding.search import BeamSearch
from hf_slu.errors import SLUError, loading, located
from hf_slu.files import atomic_path
from hf_slu.model.configuration import SLUConfig
from hf_slu.model.tokenization import SLUTokenizer
from hf_slu.model_folder import CONFIG_FILE
from hf_slu.text.spoken import Spoken
from hf_slu.text.values import Phrasebook, ValueTable
from hf_slu.themes.linear import IntentClassifier

GivenValues = Mapping[str, Mapping[str, Sequence[str]]]
"""For each slot or label, its values, each with its synonyms."""


@dataclass(frozen=True)
class Parts:
    values: ValueTable = field(default_factory=ValueTable)
    language_model: Decoder | None = None
    intents: IntentClassifier | None = None
    confidence: Confidence | None = None

    @classmethod
    def load(cls, folders: Mapping[str, Path], tokenizer: SLUTokenizer, config: SLUConfig) -> "Parts":
        def load_decoder(folder: Path) -> Decoder:
            if (folder / BINARY_FILE).exists():
                return KenLMSearch.load(folder, tokenizer, config.max_depth)
            return BeamSearch(LanguageModel.load(folder), tokenizer, config.max_depth, config.frame_seconds)

        loaders: dict[str, Callable[[Path], Any]] = {
            "values": ValueTable.load,
            "language_model": load_decoder,
            "intents": IntentClassifier.load,
            "confidence": Confidence.load,
        }
        parts = {}
        for name, folder in folders.items():
            if name not in loaders:
                raise SLUError(f"{folder}: this hf_slu does not know that part of a model; upgrade it")
            with loading(folder):
                parts[name] = loaders[name](folder)
        return cls(**parts)

    def save(self, folder: Path, config: SLUConfig, already_saved: "Parts | None" = None) -> None:
        """Write all the parts beside a network, then swap them in, then name them in its config."""
        present = {each.name: getattr(self, each.name) for each in fields(self) if getattr(self, each.name)}
        changed = {
            name: part
            for name, part in present.items()
            if part is not getattr(already_saved, name, None) or not (folder / name).exists()
        }
        with ExitStack() as written:
            drafts = {name: written.enter_context(atomic_path(folder / name)) for name in changed}
            for name, draft in drafts.items():
                draft.mkdir()
                changed[name].save(draft)
            for name, draft in drafts.items():
                if (folder / name).exists():  # It goes with the draft's scratch folder.
                    shutil.move(folder / name, draft.with_name("replaced"))
        dropped = set(config.parts) - present.keys()
        config.parts = list(present)
        if self.confidence:
            config.costs = asdict(self.confidence.settings.costs)
        with atomic_path(folder / CONFIG_FILE) as draft:
            config.save_pretrained(draft.parent)
        for name in dropped:
            shutil.rmtree(folder / name, ignore_errors=True)

    def decode(
        self,
        scores: FrameScores,
        tokenizer: SLUTokenizer,
        config: SLUConfig,
        n_best: int = 1,
        far: bool = False,
    ) -> list[Hypothesis]:
        """Search with the language model, or take the network's best symbols if there is none."""
        if self.language_model:
            return self.language_model.decode(scores, n_best, far=far)
        return [decode_greedily(scores, tokenizer.symbols, config.max_depth)]

    def with_values(self, given: GivenValues, tokenizer: SLUTokenizer) -> "Parts":
        """Give parts that find these values, and no others, in their slots."""
        decoder, table = self.language_model, self.values
        if decoder is None:
            raise SLUError("values need a language model: leave out `greedy`, or make one with `hf-slu lm`")
        for name, values in given.items():
            book = Phrasebook(Spoken(tokenizer.language or table.language, tokenizer.alphabet))
            with located(f"values of {name!r}"):
                for value, synonyms in values.items():
                    book.add(value, synonyms)
            decoder, labels = decoder.with_values(name, list(book.phrases))
            table = table.updated(dict.fromkeys(labels, book.phrases))
        confidence = self.confidence and replace(self.confidence, other_values=True)
        return replace(self, values=table, language_model=decoder, confidence=confidence)


def frozen_values(given: Any) -> GivenValues:
    """Check and copy what a caller gave as `values`, which it may change before its next call."""

    def texts(items: Any) -> Sequence[str]:
        if isinstance(items, str | bytes) or not isinstance(items, Iterable):
            raise SLUError(f"values: expected a list, not {items!r}")
        return tuple(text for item in items if item is not None and (text := str(item).strip()))

    def with_synonyms(values: Any) -> Mapping[str, Sequence[str]]:
        if isinstance(values, Mapping):
            return {str(value): texts(synonyms) for value, synonyms in values.items()}
        return dict.fromkeys(texts(values), ())

    if not isinstance(given, Mapping):
        raise SLUError('values must map each slot to its values, as in {"contact": ["Ada", "Bo"]}')
    return {name: with_synonyms(values) for name, values in given.items()}
