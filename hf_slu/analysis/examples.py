"""The utterances worth reading, cut to a size that keeps the page small whatever they hold."""

from collections import Counter, deque
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from hf_slu.analysis.ledgers import Ledger, System
from hf_slu.analysis.mistakes import Mistake
from hf_slu.scoring.alignment import CORRECT, DELETION, INSERTION, Alignment
from hf_slu.text.tagged import TaggedText

MAX_NAME = 60
_WORST, _MOST_SHOWN, _FOR_EACH_FILTER = 100, 200, 3
_LINE_BUDGET, _COST_OF_A_PIECE = 1_500, 8  # In characters: about 120 words.
_WORDS_ALWAYS_FROM_THE_START, _WORDS_BEFORE_AN_ERROR = 60, 20


class Piece(NamedTuple):
    """A word, or one end of a concept, whose `text` is then its label."""

    kind: Literal["word", "open", "close", "cut"]
    text: str = ""
    wrong: bool = False


@dataclass(frozen=True)
class Example:
    """A side's line is `None` if it has no text to show."""

    row: int
    id: str
    speaker: str | None
    reference: Sequence[Piece] | None
    hypothesis: Sequence[Piece] | None
    mistakes: Sequence[Mistake]


def worst_rows(ledgers: Sequence[Ledger], labels: Collection[str]) -> list[int]:
    """Rank rows by their errors, the task's first. Each cause and each of `labels` keeps its own worst."""
    rows = sorted(
        set().union(*(ledger.by_row for ledger in ledgers)),
        key=lambda row: ([-len(ledger.by_row.get(row, ())) for ledger in ledgers], row),
    )
    chosen = set(rows[:_WORST])
    for wanted in range(1, _FOR_EACH_FILTER + 1):
        shown = Counter(key for row in chosen for key in _filters(ledgers, row, labels))
        for row in rows:
            if len(chosen) == min(_MOST_SHOWN, len(rows)):
                break
            if row not in chosen and any(shown[key] < wanted for key in _filters(ledgers, row, labels)):
                chosen.add(row)
                shown.update(_filters(ledgers, row, labels))
    return [row for row in rows if row in chosen]


def listed_mistakes(ledgers: Sequence[Ledger], row: int) -> list[Mistake]:
    """Word errors show in the text, so they are listed only where they are the task."""
    listed = (ledger for ledger in ledgers if ledger is ledgers[0] or ledger.unit != "word")
    return [mistake for ledger in listed for mistake in ledger.by_row.get(row, ())]


def example(system: System, ledgers: Sequence[Ledger], row: int) -> Example:
    reference = system.references[row]
    comparison = system.measures.comparison
    mistakes = listed_mistakes(ledgers, row)
    if comparison is None or reference.text is None:
        said, heard = (
            _line(side.text, 0, (), ()) if side and side.text else None
            for side in (reference, system.predictions[row])
        )
        return Example(row, reference.id, reference.speaker, said, heard, mistakes)
    pair = comparison.pairs[row]
    words = comparison.word_alignments[row]
    errors = ledgers[0].by_row.get(row, []) if ledgers[0].unit == "concept" else []
    said_wrong = {m.expected.position for m in errors if m.expected}
    heard_wrong = {m.found.position for m in errors if m.found}
    said_from, heard_from = _first_words(words, [pair.reference.concepts[at].start for at in said_wrong])
    said = _line(pair.reference, said_from, _false(words.correct_in_reference()), said_wrong)
    heard = _line(pair.hypothesis, heard_from, _false(words.correct_in_hypothesis()), heard_wrong)
    is_predicted = system.predictions[row] is not None
    return Example(row, reference.id, reference.speaker, said, heard if is_predicted else None, mistakes)


def _first_words(words: Alignment, wrong_starts: Sequence[int]) -> tuple[int, int]:
    """Start both lines of a long utterance a little before its first wrong concept, or else wrong word."""
    if len(words) <= _WORDS_ALWAYS_FROM_THE_START:
        return 0, 0
    step_of_word = [step for step, operation in enumerate(words) if operation != INSERTION]
    first = step_of_word[min(wrong_starts)] if wrong_starts else len(words) - len(words.lstrip(CORRECT))
    skipped = words[: max(0, first - _WORDS_BEFORE_AN_ERROR)]
    return len(skipped) - skipped.count(INSERTION), len(skipped) - skipped.count(DELETION)


def _filters(ledgers: Sequence[Ledger], row: int, labels: Collection[str]) -> set[object]:
    mistakes = listed_mistakes(ledgers, row)
    return {*(m.cause for m in mistakes), *(m.label for m in mistakes if m.label in labels)}


def _false(verdicts: Iterable[bool]) -> set[int]:
    return {position for position, is_right in enumerate(verdicts) if not is_right}


def _line(
    text: TaggedText, first: int, wrong_words: Collection[int], wrong_concepts: Collection[int]
) -> list[Piece]:
    """Write from the word at `first` until the budget is spent."""
    pieces = [Piece("cut")] if first else []
    upcoming = deque((index, c) for index, c in enumerate(text.concepts) if c.stop > first)
    stops: list[int] = []
    spent = 0
    for position in range(first, len(text.words)):
        if spent > _LINE_BUDGET:
            return [*pieces, *[Piece("close")] * len(stops), Piece("cut")]
        added = []
        while upcoming and upcoming[0][1].start <= position:
            index, concept = upcoming.popleft()
            added.append(Piece("open", concept.label, index in wrong_concepts))
            stops.append(concept.stop)
        added.append(Piece("word", text.words[position], position in wrong_words))
        while stops and stops[-1] == position + 1:
            stops.pop()
            added.append(Piece("close"))
        spent += sum(min(len(piece.text), MAX_NAME) + _COST_OF_A_PIECE for piece in added if piece.text)
        pieces += added
    return pieces
