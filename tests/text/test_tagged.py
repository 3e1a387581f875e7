import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_slu import SLUError
from hf_slu.text.tagged import MAX_DEPTH, Concept, TaggedText
from tagged_strategies import well_formed

soup = st.lists(st.sampled_from(["a", "b", "<x>", "<y>", "</x>", "</y>", ">", "<", "</>"]), max_size=14)


def test_concepts_are_flat_in_opening_order_with_parents_and_values():
    text = TaggedText.parse(
        "ring <who> <title> doctor </title> Vane </who> <when> now </when>", ["7", None, "0"]
    )
    assert text.words == ("ring", "doctor", "Vane", "now")
    assert text.concepts == (
        Concept("who", 1, 3, None, "7"),
        Concept("title", 1, 2, 0, None),
        Concept("when", 3, 4, None, "0"),
    )


@given(well_formed())
def test_parsing_agrees_with_an_xml_parser(written):
    root, text = ElementTree.fromstring(f"<root>{written}</root>"), TaggedText.parse(written)
    elements = list(root.iter())[1:]
    parents = {child: index for index, element in enumerate(elements) for child in element}
    assert [(c.label, text.words_of(c), c.parent) for c in text.concepts] == [
        (e.tag, " ".join("".join(e.itertext()).split()), parents.get(e)) for e in elements
    ]


@given(well_formed())
def test_every_way_of_writing_reads_back_the_same(written):
    text = TaggedText.parse(written)
    assert str(text) == written
    assert TaggedText.repair(written) == text
    assert TaggedText.parse(" ".join(text.tokens(shared_closer=True))) == text
    assert TaggedText.parse(re.sub(r" ?(<[^>]+>) ?", r"\1", written)) == text


@pytest.mark.parametrize(
    ("written", "cause", "repaired"),
    [
        ("<x> a b", "<x> is never closed", "<x> a b </x>"),
        ("<x> a <y> b </y> c", "<x> is never closed", "<x> a </x> <y> b </y> c"),
        ("<x> a <y> b > c", "<x> is never closed", "<x> a </x> <y> b </y> c"),
        ("<x> a <y> b </x> c", "</x> comes while <y> is open", "<x> a <y> b </y> </x> c"),
        ("<x> a </y> b </x>", "</y> comes while <x> is open", "<x> a b </x>"),
        ("a </x> b", "</x> closes nothing", "a b"),
        ("a > b", "> closes nothing", "a b"),
        ("a <x> </x> b", "<x> holds no word", "a b"),
        ("<x> <y> </y> a </x>", "<y> holds no word", "<x> a </x>"),
        ("a < b", "a stray '<'", "a b"),
    ],
)
def test_a_malformed_reference_is_refused_and_a_hypothesis_repaired(written, cause, repaired):
    with pytest.raises(SLUError, match=cause):
        TaggedText.parse(written)
    assert str(TaggedText.repair(written)) == repaired


@given(soup, st.sampled_from([1, 2, MAX_DEPTH]))
def test_repair_keeps_every_word_and_gives_well_formed_text(tokens, max_depth):
    text = TaggedText.repair(" ".join(tokens), max_depth=max_depth)
    assert list(text.words) == [token for token in tokens if token.isalpha()]
    assert TaggedText.parse(str(text)) == text
    depths = []
    for concept in text.concepts:
        depths.append(1 if concept.parent is None else depths[concept.parent] + 1)
    assert max(depths, default=0) <= max_depth


def test_values_stay_with_their_tags_when_repair_drops_one():
    text = TaggedText.repair("<x> </x> <y> a </y>", ["dropped", "kept"])
    assert text.concepts == (Concept("y", 0, 1, None, "kept"),)


def test_nesting_has_a_limit():
    assert len(TaggedText.parse("<x> " * MAX_DEPTH + "a" + " >" * MAX_DEPTH).concepts) == MAX_DEPTH
    with pytest.raises(SLUError, match="nested more than"):
        TaggedText.parse("<x> " * 10_000 + "a" + " >" * 10_000)


@given(well_formed())
def test_rewording_equals_editing_the_string(written):
    text, edits = TaggedText.parse(written), {"a": [], "b": ["b", "b"], "été": ["x"]}
    edited = [new for token in written.split() for new in edits.get(token, [token])]
    assert text.reword(edits[word] for word in text.words) == TaggedText.repair(" ".join(edited))


@given(well_formed())
def test_removing_a_label_equals_deleting_its_tags(written):
    text = TaggedText.parse(written)
    kept = text.relabel(None if concept.label == "x" else concept.label for concept in text.concepts)
    assert kept == TaggedText.parse(re.sub("</?x>", "", written))
