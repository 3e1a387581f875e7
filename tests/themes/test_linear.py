import pytest

from hf_slu.text.tagged import TaggedText
from hf_slu.themes.linear import IntentClassifier

EXAMPLES = {
    "book": ["book a table at <place> the mill </place>", "reserve a room", "i need a booking for two"],
    "cancel": ["cancel my table", "call off the room at <place> the mill </place>", "please cancel it"],
    "hours": ["when do you open", "what time does <place> the mill </place> close"],
}


def fitted(intents):
    return IntentClassifier.fit((name, TaggedText.parse(text)) for name in intents for text in EXAMPLES[name])


@pytest.mark.parametrize("intents", [["book", "cancel"], ["book", "cancel", "hours"]])
def test_new_sentences_get_their_intent_after_saving(tmp_path, intents):
    fitted(intents).save(tmp_path)
    classifier = IntentClassifier.load(tmp_path)
    unseen = {
        "book": "reserve a table for nine",
        "cancel": "cancelling my room",
        "hours": "when does it close",
    }
    assert [classifier.classify(TaggedText.parse(unseen[name])) for name in intents] == intents


def test_a_lone_intent_is_always_given():
    assert fitted(["hours"]).classify(TaggedText(("anything",))) == "hours"
