"""The tagger and the theme classifier behind one interface."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from hf_slu.cascade.transcript import Transcript, Word
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError
from hf_slu.memory import collector_paused
from hf_slu.model_folder import TAGGER, read_config
from hf_slu.tagger.syntax import syntax_of
from hf_slu.text.tagged import TaggedText
from hf_slu.themes.documents import conversation_of

if TYPE_CHECKING:
    from hf_slu.themes.classifier import ThemeClassifier

_TYPED_TOGETHER, _HEARD_TOGETHER = 256, 8


class TextModel(Protocol):
    @property
    def language(self) -> str | None: ...

    @property
    def syntax(self) -> Sequence[str]:
        """The fields of syntax that it was trained with."""

    @property
    def by_conversation(self) -> bool:
        """Whether a row's result depends on the other rows of its conversation."""

    def results(
        self, rows: Sequence[Utterance], transcripts: Sequence[Transcript]
    ) -> list[dict[str, Any]]: ...


def load_text_model(folder: Path) -> TextModel:
    if read_config(folder)["model_type"] == TAGGER:
        from hf_slu.cascade.tagger_model import TaggerModel

        return TaggerModel.load(folder)
    from hf_slu.themes.classifier import ThemeClassifier

    return _Themes(ThemeClassifier.load(folder))


def typed(row: Utterance, syntax: Sequence[str]) -> Transcript | SLUError:
    """Give a row's own words, without its tags, and those of the fields in `syntax` that it has."""
    if row.text is None:
        return SLUError(
            f"{row.origin or row.id}: there is no `text` to read; to hear audio, give --asr MODEL"
        )
    try:
        return Transcript([*map(Word, row.text.words)], syntax_of(row.extra, row.text.words, syntax))
    except SLUError as error:
        return SLUError(f"{row.origin}: {error}")


def understand(
    model: TextModel, rows: Sequence[Utterance], transcripts: Iterable[Transcript | SLUError], is_heard: bool
) -> Iterator[dict[str, Any] | SLUError]:
    """Yield each row's result in order, or the error that came in place of its transcript."""
    size = len(rows) if model.by_conversation else _HEARD_TOGETHER if is_heard else _TYPED_TOGETHER
    pairs = zip(rows, transcripts, strict=True)
    while True:
        # Reading text leaves no cycles to collect; a recogniser might.
        with nullcontext() if is_heard else collector_paused():
            outcomes = _outcomes(model, list(islice(pairs, size)))
        if not outcomes:
            return
        yield from outcomes


def _outcomes(
    model: TextModel, batch: Sequence[tuple[Utterance, Transcript | SLUError]]
) -> list[dict[str, Any] | SLUError]:
    read = [(row, given) for row, given in batch if isinstance(given, Transcript)]
    results = iter(model.results([row for row, _ in read], [given for _, given in read]) if read else ())
    return [given if isinstance(given, SLUError) else next(results) for _, given in batch]


@dataclass(frozen=True)
class _Themes:
    classifier: "ThemeClassifier"
    syntax: Sequence[str] = ()

    @property
    def language(self) -> str | None:
        return self.classifier.language

    @property
    def by_conversation(self) -> bool:
        return self.classifier.by_conversation

    def results(self, rows: Sequence[Utterance], transcripts: Sequence[Transcript]) -> list[dict[str, Any]]:
        texts = [TaggedText(transcript.words) for transcript in transcripts]
        found = self.classifier.predict(texts, [*map(conversation_of, rows)])
        return [
            {"intent": theme, "score": score} | transcript.result(text, theme, score)  # Before the long text.
            for transcript, text, (theme, score) in zip(transcripts, texts, found, strict=True)
        ]
