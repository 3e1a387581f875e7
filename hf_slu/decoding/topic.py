"""Whether speech is about a domain at all."""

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
        if self._common_words.issuperset(found.text.words):
            lead -= topic.topic_vague
        is_heard = 0 < _letters(found) <= _MOST_LETTERS_FOR_ONE_HEARD * _letters(own)
        on_topic = float(expit(lead)) if is_heard and self._known_share(found) > topic.topic_share else 0.0
        if (found := replace(found, on_topic=on_topic)).is_off_topic:
            return Hypothesis(TaggedText(own.text.words), own.words, own_score, on_topic=on_topic)
        return found

    def _score_as_any_speech(self, own: Hypothesis, topic: Topic) -> float:
        spared = sum(max(len(word) - _SHORT_WORD, 0) for word in own.text.words if word in self._common_words)
        return (
            own.score * (1 + topic.topic_doubt)
            - topic.topic_letter * _letters(own)
            + topic.topic_common * spared
        )

    def _known_share(self, hypothesis: Hypothesis) -> float:
        """Give the share of its letters that are in words of the domain. Courtesy counts for neither side."""
        closed = (concept for concept in hypothesis.text.concepts if concept.label not in self._open_labels)
        in_values = {index for concept in closed for index in range(concept.start, concept.stop)}
        known = unknown = 0
        for index, (word, _, _, _, is_filler) in enumerate(hypothesis.words):
            if (
                (index in in_values and not is_filler)
                or word in self._vocabulary
                or word in self._value_words
            ):
                known += len(word)
            elif word not in self._common_words:
                unknown += len(word)
        return known / max(known + unknown, 1)


def _letters(hypothesis: Hypothesis) -> int:
    return sum(map(len, hypothesis.text.words))
