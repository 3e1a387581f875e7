import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_slu.text.tagged import TaggedText
from hf_slu.themes.counting import LetterRuns, frequencies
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


@settings(max_examples=50)
@given(st.lists(st.text("ABÉ語😀_", max_size=12), min_size=1, max_size=5))
def test_hashed_runs_of_letters_count_like_named_ones(texts):
    runs = [[text[at : at + n] for n in (2, 3) for at in range(len(text) - n + 1)] for text in texts]
    columns = {"a longer name": 0}
    frequencies(runs[::2], columns, grow=True)
    found = LetterRuns(columns, (2, 3)).frequencies(texts)
    assert found.toarray() == pytest.approx(frequencies(runs, columns).toarray(), abs=1e-6)


def test_a_lone_intent_is_always_given():
    assert fitted(["hours"]).classify(TaggedText(("anything",))) == "hours"


def test_intents_that_differ_in_case_are_one_and_in_an_accent_are_two():
    examples = [("sale", "dusty room"), ("sale", "stained bed"), ("Sale.", "dirty"), ("salé", "salty soup")]
    classifier = IntentClassifier.fit((name, TaggedText.parse(text)) for name, text in examples)
    assert sorted(classifier.intents) == ["sale", "salé"]
