"""One error that the scorer counts, and the causes that it may be put down to."""

from enum import Enum
from typing import Literal, NamedTuple

Family = Literal["words", "boundaries", "label", "other", "substituted", "deleted", "inserted"]


class Cause(Enum):
    """Its family, its name on the page, and what to try."""

    MISHEARD = (
        "words",
        "Misheard words",
        "Listen to them. Against noise or accents, train on such speech or start from a pretrained encoder "
        "(`hf-slu train --encoder`). Give rare values to the language model (`hf-slu lm`).",
    )
    UNHEARD = (
        "words",
        "Words not heard at all",
        "Listen for quiet, cut-off or drowned speech and train on more of it, "
        "or tune the language model on such recordings (`hf-slu lm --validation`).",
    )
    WRONG_VALUE = (
        "words",
        "Right words, wrong value",
        "Give these phrasings their `value` in the training data, or check that the references agree on it.",
    )
    SHIFTED = (
        "boundaries",
        "Starts or ends at the wrong word",
        "Check that the training data and the references tag the same words, such as articles, "
        "then add a stage with `labels: segments` to the recipe.",
    )
    ABSORBED = (
        "boundaries",
        "Absorbed by its neighbour",
        "Add sentences where these concepts follow each other, and a stage with `labels: segments`.",
    )
    SPLIT = (
        "boundaries",
        "Cut in pieces",
        "Add sentences with long values of these labels, and a stage with `labels: segments`.",
    )
    NO_OPENER = (
        "boundaries",
        "Closer with no opener",
        "Decode with the beam search, which pairs its markers, and add a stage with `labels: segments`.",
    )
    WRONG_LABEL = (
        "label",
        "Right words, wrong label",
        "Add sentences whose context tells these labels apart, or merge those that mean the same (`rename`).",
    )
    UNTAGGED = (
        "label",
        "Right words, left untagged",
        "Add tagged sentences with these values to the training data or the language model (`hf-slu lm`).",
    )
    NEEDLESS = (
        "label",
        "Right words, needless tag",
        "Check that the references do not lack these tags, then add sentences where such words have none.",
    )
    UNDER_A_STAR = (
        "other",
        "Hidden by a star",
        "A star stands where these words were, so they may be misheard or mistagged. "
        "Listen to them, or report on the stage before star mode.",
    )
    NO_PREDICTION = (
        "other",
        "No prediction for the row",
        "Predict these rows again: their ids are not in the predictions, so all they hold counts as deleted.",
    )
    REPLACED_WORD = (
        "substituted",
        "Words heard as others",
        "Add text that holds these words to the language model (`hf-slu lm`), or train on more voices.",
    )
    DROPPED_WORD = (
        "deleted",
        "Words dropped",
        "Listen for quiet or cut-off speech, and tune the language model (`hf-slu lm --validation`).",
    )
    ADDED_WORD = (
        "inserted",
        "Words added",
        "Listen for noise or speech that the references lack, "
        "and tune the language model (`hf-slu lm --validation`).",
    )
    WRONG_INTENT = (
        "label",
        "Wrong intent",
        "Add examples that tell these intents apart, or merge intents that overlap.",
    )

    def __init__(self, family: Family, title: str, remedy: str) -> None:
        self.family, self.title, self.remedy = family, title, remedy


class Item(NamedTuple):
    """A concept, a word or an intent, at a `position` among those of its text. A word is its own label."""

    position: int
    label: str
    text: str = ""
    value: str = ""


class Mistake(NamedTuple):
    """`found` is what stands in the place of `expected`. An insertion expects nothing."""

    row: int
    cause: Cause
    expected: Item | None
    found: Item | None
    unseen: bool = False

    @property
    def label(self) -> str:
        item = self.expected or self.found
        assert item
        return item.label

    @property
    def labels(self) -> set[str]:
        return {item.label for item in (self.expected, self.found) if item}
