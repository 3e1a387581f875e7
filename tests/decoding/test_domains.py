"""What a plain recogniser understands through a language model made from text."""

import itertools

import pytest

from folders import ROOT
from hf_slu.corpora.domain_file import read_domain
from hf_slu.corpora.utterance import Utterance
from hf_slu.inference.parts import Parts, frozen_values
from hf_slu.inference.result import Result, Understood
from hf_slu.text.tagged import TaggedText
from hf_slu.text.transforms import LabelTransform
from hf_slu.workflows.fitting.lessons import Lesson
from scripted import FRAME_SECONDS, heard, search_for, tokenizer_with

TOKENIZER = tokenizer_with()
BAR = """
expressions:
  order: "[pour, can I get] a $size $drink"
  confirm: yes
  refuse: no
  thank: thank you kindly
  table: $digits
slots:
  size: [big, little]
  drink: [tea, cider]
"""
EXAMPLES = {
    "play": [
        "Play <song> Blue Harbour </song> by <artist> Inès Martel </artist>.",
        "put on <song> Slow Rain </song>",
        "play something by <artist> The Lamplighters </artist>",
        "I want to hear <song> Paper Kites </song> by <artist> Odo Finch </artist>",
    ],
    "alarm": [
        "wake me at <time> <hour> 7 </hour> o'clock </time>",
        "set an alarm for <time> <hour> nine </hour> o'clock </time> please",
    ],
}


def parts_of(lesson):
    return Parts(lesson.values, search_for(lesson.material.adapted_model(False), TOKENIZER), lesson.intents())


def domain_parts(path):
    return parts_of(Lesson.of_domain(read_domain(path, alphabet=TOKENIZER.alphabet), LabelTransform()))


def written_domain(folder, text):
    (folder / "domain.yaml").write_text(text, encoding="utf-8")
    return domain_parts(folder / "domain.yaml")


@pytest.fixture(scope="module")
def home():
    return domain_parts(ROOT / "examples/smart_home.yaml")


@pytest.fixture(scope="module")
def bank():
    return domain_parts(ROOT / "examples/phone_bank.yaml")


@pytest.fixture(scope="module")
def bar(tmp_path_factory):
    return written_domain(tmp_path_factory.mktemp("bar"), BAR)


@pytest.fixture(scope="module")
def music():
    rows = [
        Utterance(t, text=TaggedText.parse(t), intent=name) for name, texts in EXAMPLES.items() for t in texts
    ]
    return parts_of(Lesson.of_rows(rows, TOKENIZER, LabelTransform()))


def result(parts, said):
    hypotheses = parts.language_model.decode(heard(said, TOKENIZER))
    return Result([Understood.uncalibrated(None, hypotheses[0])], FRAME_SECONDS, 0, 60, True).to_dict(parts)


def meaning(parts, said):
    found = result(parts, said)
    return found["intent"], {concept["label"]: concept["value"] for concept in found["concepts"]}


@pytest.mark.parametrize(
    ("said", "intent", "slots"),
    [
        ("turn the lounge t v off", "switch", {"room": "living room", "device": "TV", "state": "off"}),
        ("switch on the w{a:i}fi", "switch", {"state": "on", "device": "Wi-Fi"}),
        ("set the heating to nineteen point five degrees", "set_temperature", {"degrees": "19.5"}),
        ("remind me in a hundred and one seconds", "set_timer", {"duration": "101", "unit": "seconds"}),
        ("stop", "stop", {}),
    ],
)
def test_a_command_gives_its_intent_and_values(home, said, intent, slots):
    assert meaning(home, said) == (intent, slots)


@pytest.mark.parametrize(
    "said",
    [
        "a big tea please",
        "big tea",
        "one big tea",
        "hello could i have a big tea thank you",
        "i'll take a big tea",
    ],
)
def test_a_request_may_be_worded_otherwise_or_left_out(bar, said):
    assert meaning(bar, said) == ("order", {"size": "big", "drink": "tea"})
    assert result(bar, said)["transcript"] == said


@pytest.mark.parametrize(
    "said", ["for me please", "could i have a map please", "i spilled my tea", "i want a big dog"]
)
def test_courtesy_alone_is_no_request(bar, said):
    assert meaning(bar, said) == (None, {})


def test_a_template_may_be_a_courtesy_or_a_number_alone(bar, bank):
    assert meaning(bar, "yes") == ("confirm", {})
    assert meaning(bar, "no thank you") == ("refuse", {})
    assert meaning(bar, "four one seven") == ("table", {"digits": "417"})
    assert meaning(bank, "four one seven") == (None, {})


def test_french_has_its_own_courtesy(tmp_path):
    parts = written_domain(tmp_path, "{language: fr, expressions: {a: je voudrais un $b}, slots: {b: [thé]}}")
    assert meaning(parts, "bonjour un thé merci") == ("a", {"b": "thé"})


def test_a_value_of_a_long_list_survives_a_misheard_letter(bank):
    names = ["".join(letters) for letters in itertools.product("bdgklm", "aeiou", repeat=3)]
    mine = bank.with_values(frozen_values({"payee": [*names, "Zoé", "zoé", "", "zoe"]}), TOKENIZER)
    assert meaning(mine, "send two euros to kalim{y:o}")[1]["payee"] == "kalimo"
    assert meaning(mine, "send two euros to zoé")[1]["payee"] == "Zoé"


@pytest.mark.parametrize("stray", ["uh", "um", "actually"])
def test_a_stray_word_anywhere_loses_no_concept(home, stray):
    words = ["turn", "on", "the", "living", "room", "fan"]
    for position in range(len(words) + 1):
        said = " ".join([*words[:position], stray, *words[position:]])
        assert meaning(home, said) == ("switch", {"state": "on", "room": "living room", "device": "fan"}), (
            said
        )


def test_the_shortest_commands_survive_a_hesitation(home):
    assert meaning(home, "uh lights on") == ("switch", {"device": "lights", "state": "on"})
    assert meaning(home, "um cancel") == ("stop", {})


@pytest.mark.parametrize(
    "said",
    [
        "my brother is a big fan of football",
        "we painted the kitchen last summer",
        "twenty two",
        "la gare est fermée",
        "the bus will stop near the old church",
    ],
)
def test_other_speech_gives_its_transcript_and_nothing_else(home, said):
    found = result(home, said)
    assert (found["text"], found["concepts"], found["intent"], found["accepted"]) == (said, [], None, False)
    assert found["score"] < 0.5


def test_silence_differs_from_speech_that_was_not_understood(home):
    found = result(home, "")
    assert (found["transcript"], found["intent"], found["accepted"], found["score"]) == (
        "",
        None,
        False,
        None,
    )


def test_a_value_that_the_recording_cuts_short_is_no_concept(bank):
    assert "payee" not in meaning(bank, "i want to send forty euros to maple street")[1]


def test_values_can_be_replaced_at_prediction_time(bank):
    said = "send twelve bucks to {m:n}oor haddad"
    mine = bank.with_values(frozen_values({"payee": ["Noor Haddad", "City Water", " "]}), TOKENIZER)
    assert meaning(mine, said) == ("transfer", {"amount": "12", "currency": "USD", "payee": "Noor Haddad"})
    assert "payee" not in meaning(bank, said)[1]
    assert "payee" not in meaning(mine, "send twelve bucks to priya raman")[1]


def test_a_slots_name_reaches_every_label_that_it_fills(bank):
    mine = bank.with_values(frozen_values({"account": {"A-1": ["holiday"], "B-2": ["rent"]}}), TOKENIZER)
    slots = meaning(mine, "move five pounds from holiday to rent")[1]
    assert (slots["source"], slots["target"]) == ("A-1", "B-2")


def test_examples_teach_new_values_and_keep_the_known_ones_as_written(music):
    assert meaning(music, "play winter garden by ines martel") == (
        "play",
        {"song": "winter garden", "artist": "Inès Martel"},
    )


def test_an_intent_never_takes_the_labels_of_another(music):
    scores = heard("play paper kites by seven", TOKENIZER)
    found = music.language_model.decode(scores, n_best=30, far=True)
    for labels in ({concept.label for concept in hypothesis.text.concepts} for hypothesis in found):
        assert labels.isdisjoint({"song", "artist"}) or "hour" not in labels


def test_examples_may_nest_and_their_numbers_generalise(music):
    found = result(music, "wake me at eleven o'clock")
    assert found["text"] == "wake me at <time> <hour> eleven </hour> o'clock </time>"
    assert (found["intent"], found["concepts"][1]["value"], found["concepts"][1]["parent"]) == (
        "alarm",
        "11",
        0,
    )
