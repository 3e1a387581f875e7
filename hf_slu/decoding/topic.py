"""Whether speech is about a domain at all."""

from dataclasses import replace

from scipy.special import expit

from hf_slu.decoding.classes import WORDS
from hf_slu.decoding.hypothesis import Hypothesis
from hf_slu.decoding.language_model import LanguageModel, Topic
from hf_slu.text.tagged import TaggedText


class TopicJudge:
    def __init__(self, model: LanguageModel) -> None:
        open_classes = [each for each in model.classes if each.beyond == WORDS]
        self._vocabulary, self._open_labels = model.numbers, {each.label for each in open_classes}
        self._value_words = {
            word for each in open_classes for phrase in each.counts for word in phrase.split()
        }

    def judge(self, found: Hypothesis, fillers: int, own: Hypothesis, topic: Topic) -> Hypothesis:
        """Set the domain's readings against the network's `own`, which wins if the speech is off topic.

        The best of them has passed over that many runs of `fillers`.
        """
        own_score = own.score - topic.topic_letter * sum(map(len, own.text.words)) + topic.topic_threshold
        is_possible = own.words and self._known_share(found) > topic.topic_share
        score = found.score + topic.topic_filler * fillers
        on_topic = float(expit(score - own_score)) if is_possible else 0.0
        if on_topic >= 0.5:
            return replace(found, on_topic=on_topic)
        return Hypothesis(TaggedText(own.text.words), own.words, own_score, on_topic=on_topic)

    def _known_share(self, hypothesis: Hypothesis) -> float:
        """Give the share of its letters that are in words of the domain."""
        closed = (concept for concept in hypothesis.text.concepts if concept.label not in self._open_labels)
        in_values = {index for concept in closed for index in range(concept.start, concept.stop)}
        known = sum(
            len(word.text)
            for index, word in enumerate(hypothesis.words)
            if (index in in_values and not word.is_filler)
            or word.text in self._vocabulary
            or word.text in self._value_words
        )
        return known / max(sum(map(len, hypothesis.text.words)), 1)
