import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_slu.tagger.levels import LEVELS, OUTSIDE, can_follow, from_levels, to_levels
from hf_slu.tagger.sentences import Reading
from hf_slu.text.normalization import normalize
from hf_slu.text.tagged import TaggedText
from tagged_strategies import well_formed


def test_the_three_levels_are_the_root_all_between_and_the_leaves():
    text = TaggedText.parse("a <r> <k> b </k> <m> c <n> <l> d e </l> </n> </m> </r>")
    assert to_levels(text, "three-level") == {
        "roots": ["O", "B-r", "I-r", "I-r", "I-r"],
        "middle": ["O", "O", "B-m", "I-m B-n", "I-m I-n"],
        "leaves": ["O", "B-k", "O", "B-l", "I-l"],
    }
    assert to_levels(text, "concatenated")["all"][3] == "I-r I-m B-n B-l"


@settings(max_examples=60)
@given(well_formed("w", ["a", "O", "I-a"], max_leaves=8), st.sampled_from(sorted(LEVELS)))
def test_levels_lose_nothing_at_any_depth(written, scheme):
    text = TaggedText.parse(written)
    levels = list(to_levels(text, scheme).values())
    assert tuple(from_levels(levels)) == text.concepts
    assert all(all(map(can_follow, [OUTSIDE, *labels], labels)) for labels in levels)


@settings(max_examples=60)
@given(
    st.lists(
        st.sampled_from(["d'Arles,", "Pau-Nice", "?", "21", "9h05", "50€", "«", "x", "\u200b"]), max_size=6
    ),
    st.data(),
)
def test_any_labels_give_well_formed_text_that_says_the_same(words, data):
    reading = Reading.of(words, "fr")
    size = len(reading.sentence.tokens)
    labels = st.lists(st.sampled_from(["O", "B-a", "I-a", "I-b", "I-a B-b"]), min_size=size, max_size=size)
    concepts = from_levels([data.draw(labels), data.draw(labels)])
    text, sources = reading.over_words(concepts)
    assert TaggedText.parse(str(text)) == text
    assert [concept.label for concept in text.concepts] == [concept.label for concept in concepts]
    assert sorted(set(sources)) == list(range(len(words)))
    said = [Reading.of(each, "fr").sentence.as_heard() for each in (words, text.words)]
    assert said[0] == said[1]


@pytest.mark.parametrize(
    ("written", "labels", "expected"),
    [
        ("près d'Arles.", "O O B-x", "près d' <x> Arles. </x>"),
        ("près d'Arles.", "O O O", "près d'Arles."),
        ("un Pau-Nice", "O B-x B-y", "un <x> Pau- </x> <y> Nice </y>"),
        ("un Pau-bis", "O B-x O", "un <x> Pau-bis </x>"),
        ("« Pau , Nice » !", "B-x I-x", "« <x> Pau , Nice </x> » !"),
        ("50€", "B-x B-y", "<x> 50 </x> <y> € </y>"),
    ],
)
def test_a_word_is_cut_only_at_an_elision_or_between_two_concepts(written, labels, expected):
    reading = Reading.of(written.split(), "fr")
    assert str(reading.over_words(from_levels([labels.split()]))[0]) == expected


def test_tokens_are_the_words_that_scoring_compares():
    text = TaggedText.parse("C'est <x> 21 Rue d’Œuf, </x> peut-être ?")
    assert Reading.of(text.words, "fr").over_tokens(text) == normalize(text, "fr")
