"""Each figure on cases small enough to work out on paper."""

from math import log2

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_slu import score
from hf_slu.scoring.error_rates import Edits
from hf_slu.text.tagged import TaggedText
from tagged_strategies import well_formed

texts = well_formed("abc", ["pers.ind", "org.ent", "name"], max_leaves=3)


def one(reference, hypothesis, **options):
    return score([reference], [hypothesis], **options)


ENGLISH = {"language": "en"}


def row(text, *values):
    return {"text": text, "concepts": [{"value": value} for value in values]}


def test_one_order_with_a_wrong_word_a_wrong_label_and_a_missed_concept():
    scores = one(
        "<count> two </count> <size> extra large </size> <drink> teas </drink> <where> to go </where>",
        "<count> two </count> <size> extra long </size> <food> teas </food> to go",
    )
    expected = {
        "wer": 1 / 6,
        "character_error_rate": 3 / 26,
        "cer": 2 / 4,
        "cver": 3 / 4,
        "u_cver": 3 / 4,
        "ser": 1.5 / 4,
        "eter": 1.25 / 4,
        "exact_match": 0,
        "precision": 1 / 3,
        "recall": 1 / 4,
        "f1": 2 / 7,
        "label_precision": 2 / 3,
        "label_recall": 2 / 4,
        "label_f1": 4 / 7,
        "slu_word_f1": 4 / (7 + 2 * 1 / 2),
        "slu_character_f1": 4 / (7 + 2 * 3 / 11),
        "slu_f1": 8 / (14 + 2 * (1 / 2 + 3 / 11)),
    }
    assert {name: scores[name] for name in expected} == pytest.approx(expected)
    assert scores["intent_accuracy"] is scores["nce"] is scores["word_nce"] is scores["slue_f1"] is None


@pytest.mark.parametrize(
    ("reference", "hypothesis", "cver", "u_cver"),
    [
        (row("<n> a pair </n>", "2"), row("<n> two </n>", 2), 0, 1),
        (row("<n> two </n>", "2"), row("<n> two </n>", "12"), 1, 0),
        (row("<n> two </n>", "-2"), row("<n> two </n>", "2"), 1, 0),
        (row("<town> brest </town>", "Brest"), "<town> brest </town>", 0, 0),
        (row("<n> two </n>", "2"), {"text": "<n> 2 </n>", "language": "en"}, 0, 0),
        ("<n> two </n>", row("<n> two </n>", "2"), 0, 0),
        ("<n> two </n>", row("<n> a pair </n>", "two"), 1, 1),
        ("<t> 6:45 pm </t>", row("<t> six forty five p m </t>", "6:45 pm") | ENGLISH, 0, 1),
        ("<t> six p.m. </t>", row("<t> six pm </t>", "6 PM") | ENGLISH, 0, 1),
        ("<t> 6 pm </t>", row("<t> six a m </t>", "6 am") | ENGLISH, 1, 1),
        ("<t> 6 pm </t>", row("<n> six p m </n>", "6 pm") | ENGLISH, 1, 1),
        ("<n> 120 </n> <n> 2 </n>", row("<n> one twenty </n> <n> two </n>", "120", "2") | ENGLISH, 0, 0.5),
        (row("<t> 6 pm </t>", "18:00"), row("<t> six p m </t>", "6 pm") | ENGLISH, 1, 1),
        (row("<n> two </n> <n> two </n>", "2", None), row("<n> two </n> <n> two </n>", "2", "2"), 0, 0),
    ],
)
def test_cver_compares_values_only_where_the_reference_gives_one(reference, hypothesis, cver, u_cver):
    scores = one(reference, hypothesis)
    assert (scores["cver"], scores["u_cver"], scores["f1"]) == (cver, u_cver, 1 - cver)


def test_null_is_not_a_concept():
    scores = one("<null> well </null> <answer> yes </answer>", "well <answer> yes </answer>")
    assert (scores["cer"], scores["ser"], scores["counts"]["cer"]["reference_length"]) == (0, 0, 1)


def test_speechbrain_compares_words_and_ends_a_concept_where_the_next_opens():
    references = ["hello", row("<a> w <b> x </b> y </a> <n> two </n>", None, None, "2")]
    hypotheses = ["<a> hello </a>", row("<a> w </a> <b> x </b> y <n> a pair </n>", None, None, "2")]
    counts = score(references, hypotheses, variant="speechbrain")["counts"]["cver"]
    assert counts == {
        "correct": 2,
        "substitutions": 1,
        "deletions": 0,
        "insertions": 1,
        "errors": 2,
        "reference_length": 3,
    }


def test_slu_f1_gives_each_prediction_in_turn_its_nearest_reference():
    scores = one("<a> up </a> <a> to do </a> <a> so </a>", "<a> to be </a> <a> to do </a>")
    # "to be" takes "to do", which leaves "up" or "so" for the second: 2 word edits, or 4 letters of 5.
    assert scores["counts"]["slu_word_f1"]["false_positives"] == 1 / 2 + 2 / 1
    assert scores["counts"]["slu_character_f1"]["false_negatives"] == pytest.approx(1 + 2 / 5 + 4 / 5)


def test_sclite_costs_can_count_more_errors_than_unit_costs():
    pair = "a b c d e", "x y z a b"
    assert (one(*pair)["wer"], one(*pair, variant="speechbrain")["wer"]) == (6 / 5, 5 / 5)


@pytest.mark.parametrize(
    ("reference", "hypothesis", "cost"),
    [
        ("<x> a b </x> c", "<y> a b </y> c", 0.5),
        ("<x> a b </x> c", "<x> a </x> b c", 0.5),
        ("<x> a b </x> c", "<y> a </y> b c", 1),
        ("a <x> b </x> c", "<y> a b </y> c", 2),  # LNE's search does not find the pairing that costs 1.
        ("<x> a </x> b", "a <x> b </x>", 2),
        ("<x> <y> a </y> </x>", "<y> <x> a </x> </y>", 1),  # Pairs may not cross in depth.
        ("<noisy-entities> a </noisy-entities> b", "a b", 0),
        ("ab <x> c </x>", "a b <x> c </x>", 0),
        ("<x> ab </x> c", "<x> a </x> b c", 0.5),
        # Recognised words that differ from the reference's.
        ("a <x> b c </x> d", "a <x> p q </x> d", 0),
        ("a <x> b c </x> d", "uh a <x> uh b </x> d", 0),
        ("a <x> b </x> c d", "a <x> p </x> d", 0),
        ("a b <x> c </x> d", "a <x> p </x> d", 0),
        ("a <x> b </x> c", "a c", 1),
        ("a <x> b </x> c", "uh a <x> b c </x>", 0.5),
        ("a <x> b </x> c d", "a c <x> p </x> d", 2),
    ],
)
def test_ser_costs_half_for_a_wrong_label_or_boundary_and_one_for_a_lone_slot(reference, hypothesis, cost):
    assert one(reference, hypothesis)["counts"]["ser"]["errors"] == cost


def test_ser_ends_on_the_deepest_nesting():
    def nested(prefix):
        return "".join(f"<{prefix}{depth}> " for depth in range(12)) + "a" + " >" * 12

    assert one(nested("x"), nested("y"))["ser"] == 0.5


@pytest.mark.parametrize(
    ("hypothesis", "eter"),
    [
        ("hi <pers.coll> <title> dr </title> <name> roux </name> </pers.coll>", 0.25 / 2),
        ("hi <org.ent> <title> dr </title> <name> roux </name> </org.ent>", 0.5 / 2),
        ("hi <pers.ind> dr <name> roux </name> </pers.ind>", (1 / 2) / 2),
        ("hi <pers.ind> <kind> dr </kind> <name> roux </name> </pers.ind>", (0.5 / 2) / 2),
        ("<org.ent> hi dr roux </org.ent>", (0.75 + 1) / 2),
        ("hi dr roux", 1),
        ("hi <pers.ind> <title> <func.ind> dr </func.ind> </title> <name> roux </name> </pers.ind>", 1),
    ],
)
def test_eter_counts_an_entity_and_its_components_as_one(hypothesis, eter):
    scores = one("hi <pers.ind> <title> dr </title> <name> roux </name> </pers.ind>", hypothesis)
    assert (scores["eter"], scores["counts"]["eter"]["reference_length"]) == (eter, 1)


def test_slue_combines_and_drops_labels():
    scores = one(
        "<GPE> malta </GPE> <DATE> today </DATE> <EVENT> summit </EVENT>",
        "<PLACE> malta </PLACE> <TIME> to day </TIME> summit",
    )
    assert (scores["slue_f1"], scores["slue_label_f1"], scores["f1"]) == (0.5, 1, 0)


def test_exact_match_needs_the_intent_but_not_the_order_or_the_other_words():
    reference = {"text": "<a> x </a> please <b> y </b>", "intent": "buy"}
    hypotheses = [{"text": "<b> y </b> <a> x </a>", "intent": "buy"}, reference | {"intent": None}]
    scores = score([reference] * 2, hypotheses)
    assert (scores["exact_match"], scores["intent_accuracy"], scores["f1"]) == (0.5, 0.5, 1)


def test_scores_follow_their_words_and_concepts_through_normalisation():
    hypothesis = {
        "text": "<noise> ... </noise> <n> 21 </n> <town> Lyon </town>",
        "concepts": [{"score": 0.5}, {"score": 0.8}, {"score": 0.4}],
        "words": [{"score": 0.5}, {"score": 0.9}, {"score": 0.3}],
    }
    scores = one("<n> twenty one </n> <town> dijon </town>", hypothesis, language="en")
    assert scores["nce"] == pytest.approx(1 + log2(0.8 * 0.6) / 2)
    assert scores["word_nce"] == pytest.approx(1 - log2(0.9 * 0.9 * 0.7) / log2(2 / 3 * 2 / 3 * 1 / 3))
    assert scores["label_nce"] is None  # Every label is right.


@pytest.mark.parametrize("second", [None, 87, "high", float("nan")])
def test_nce_is_withheld_when_a_score_is_not_a_probability(second, caplog):
    hypothesis = {"text": "<a> x </a> <b> z </b>", "concepts": [{"score": 0.9}, {"score": second}]}
    assert one("<a> x </a> <b> y </b>", hypothesis)["nce"] is None
    assert "No concept NCE" in caplog.text


def test_the_unseen_rate_counts_only_pairs_of_label_and_value_that_training_lacks():
    scores = one(
        "<town> Nice </town> <town> metz </town> <name> nice </name>",
        "<town> niece </town> <town> metz </town> <name> niece </name>",
        train=["to <town> nice </town>"],
    )
    assert scores["counts"]["unseen_error_rate"] == {"errors": 1, "reference_length": 2}


@settings(max_examples=40)
@given(texts.filter(lambda text: "<" in text))
def test_a_text_is_perfect_against_itself(text):
    scores = one(text, text)
    assert {scores[name] for name in ("wer", "cer", "cver", "u_cver", "ser", "eter")} == {0}
    assert {scores[name] for name in ("f1", "label_f1", "slu_f1", "exact_match")} == {1}


@settings(max_examples=40)
@given(st.lists(st.tuples(texts, texts), min_size=2, max_size=4))
def test_a_corpus_counts_the_sum_of_its_utterances(pairs):
    alone = [one(*pair)["counts"] for pair in pairs]
    whole = score(*zip(*pairs, strict=True))["counts"]
    whole.pop("exact_match", None)  # Undefined for an utterance alone if neither side has a concept.
    for name, counts in whole.items():
        assert counts == pytest.approx(
            {key: sum(each[name][key] for each in alone if name in each) for key in counts}
        )


@settings(max_examples=40)
@given(st.lists(st.tuples(texts.filter(lambda text: "<" in text), texts), min_size=1, max_size=3))
def test_the_edits_by_which_training_chooses_agree_with_score(pairs):
    sides = list(zip(*pairs, strict=True))
    edits = Edits.between(*([TaggedText.parse(text) for text in side] for side in sides))
    assert [each.rate for each in edits] == [score(*sides)[name] for name in ("wer", "cer", "u_cver")]
