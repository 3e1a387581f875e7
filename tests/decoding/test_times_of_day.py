"""A few examples of a time stand for every time of day."""

import pytest

from hf_slu.corpora.utterance import Utterance
from hf_slu.text.tagged import TaggedText
from hf_slu.text.transforms import LabelTransform
from hf_slu.workflows.fitting.lessons import Lesson
from scripted import heard, search_for, tokenizer_with

EXAMPLES = {
    "en": ["a cab at <time> 6 pm </time>", "come at <time> noon </time>", "a cab for <people> 3 </people>"],
    "fr": ["un taxi pour <time> 7h30 </time>", "un taxi pour <people> 3 </people> personnes"],
}


@pytest.mark.parametrize(
    ("language", "said", "value"),
    [
        ("en", "a cab at eight fifteen", "8:15"),
        ("en", "a cab at ten a m", "10 am"),
        ("en", "come at four oh five pm", "4:05 pm"),
        ("en", "come at midnight", "midnight"),
        ("fr", "un taxi pour dix huit heures quinze", "18h15"),
    ],
)
def test_a_time_that_no_example_has_is_found_with_its_value(language, said, value):
    tokenizer = tokenizer_with(language=language)
    rows = [Utterance(text, text=TaggedText.parse(text)) for text in EXAMPLES[language]]
    lesson = Lesson.of_rows(rows, tokenizer, LabelTransform())
    text = search_for(lesson.material.adapted_model(False), tokenizer).decode(heard(said, tokenizer))[0].text
    (concept,) = text.concepts
    assert (concept.label, lesson.values.value_of("time", text.words_of(concept))) == ("time", value)


@pytest.mark.parametrize(
    ("language", "example", "words", "value"),
    [
        ("en", "6 PM", "seven a m", "7 AM"),
        ("en", "6 p.m.", "seven fifteen pm", "7:15 p.m."),
        ("en", "6pm", "seven pm", "7pm"),
        ("en", "07:30", "eight thirty", "08:30"),
        ("fr", "7 h 30", "une heure", "1 h"),
    ],
)
def test_a_time_is_written_as_the_example_is(language, example, words, value):
    rows = [Utterance("1", text=TaggedText.parse(f"a <time> {example} </time>"))]
    lesson = Lesson.of_rows(rows, tokenizer_with(language=language), LabelTransform())
    assert lesson.values.value_of("time", words) == value
