"""Whether speech is about a domain at all."""

from collections.abc import Iterable
from dataclasses import replace

from scipy.special import expit

from hf_slu.decoding.classes import WORDS
from hf_slu.decoding.hypothesis import Hypothesis
from hf_slu.decoding.language_model import LanguageModel, Topic
from hf_slu.text.tagged import TaggedText

_SHORT_WORD = 3
_MOST_LETTERS_FOR_ONE_HEARD = 2.5


class TopicJudge:
    def __init__(self, model: LanguageModel) -> None:
        open_classes = [each for each in model.classes if each.beyond == WORDS]
        self._vocabulary = model.numbers
        self._open_labels = {each.label for each in open_classes}
        self._value_words = frozenset().union(*(each.words for each in open_classes))
        self._common_words = frozenset().union(*(each.words for each in model.classes if each.is_common))

    def judge(self, found: Hypothesis, fillers: int, own: Hypothesis, topic: Topic) -> Hypothesis:
        """Set the domain's reading against the network's `own`, which wins if the speech is off topic.

        The domain's has passed over that many runs of `fillers`.
        """
        own_score = self._score_as_any_speech(own, topic)
        lead = found.score + topic.topic_filler * fillers - own_score - topic.topic_threshold
        known, unknown = self._known_and_unknown(found)
        if self._common_words.issuperset(known):
            lead -= topic.topic_vague
        is_heard = 0 < _letters(found.text.words) <= _MOST_LETTERS_FOR_ONE_HEARD * _letters(own.text.words)
        known_share = _letters(known) / max(_letters([*known, *unknown]), 1)
        on_topic = float(expit(lead)) if is_heard and known_share > topic.topic_share else 0.0
        if (found := replace(found, on_topic=on_topic)).is_off_topic:
            return Hypothesis(TaggedText(own.text.words), own.words, own_score, on_topic=on_topic)
        return found

    def _score_as_any_speech(self, own: Hypothesis, topic: Topic) -> float:
        spared = sum(max(len(word) - _SHORT_WORD, 0) for word in own.text.words if word in self._common_words)
        return (
            own.score * (1 + topic.topic_doubt)
            - topic.topic_letter * _letters(own.text.words)
            + topic.topic_common * spared
        )

    def _known_and_unknown(self, hypothesis: Hypothesis) -> tuple[list[str], list[str]]:
        """Tell the domain's words from the others. Courtesy is of neither kind."""
        closed = (concept for concept in hypothesis.text.concepts if concept.label not in self._open_labels)
        in_values = {index for concept in closed for index in range(concept.start, concept.stop)}
        known, unknown = [], []
        for index, (word, _, _, _, is_filler) in enumerate(hypothesis.words):
            is_value = (index in in_values and not is_filler) or word in self._value_words
            if is_value or word in self._vocabulary:
                known.append(word)
            elif word not in self._common_words:
                unknown.append(word)
        return known, unknown


def _letters(words: Iterable[str]) -> int:
    return sum(map(len, words))
