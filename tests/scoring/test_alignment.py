import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_slu.errors import SLUError
from hf_slu.scoring.alignment import SCLITE, SPEECHBRAIN, Step, align, align_all


def textbook_alignment(reference, hypothesis, costs):
    """The full table, cell by cell; `min` keeps the first of equal options."""
    table = {}
    for i in range(len(reference) + 1):
        for j in range(len(hypothesis) + 1):
            gaps, diagonal = [], []
            if j:
                gaps.append((table[i, j - 1][0] + costs.gap, table[i, j - 1][1] + "I"))
            if i:
                gaps.append((table[i - 1, j][0] + costs.gap, table[i - 1, j][1] + "D"))
            if i and j:
                cost, path = table[i - 1, j - 1]
                same = reference[i - 1] == hypothesis[j - 1]
                diagonal.append((cost, path + "C") if same else (cost + costs.substitution, path + "S"))
            options = gaps + diagonal if costs.ties_prefer_gaps else diagonal + gaps
            table[i, j] = min(options, key=lambda option: option[0], default=(0, ""))
    return table[len(reference), len(hypothesis)][1]


@pytest.mark.parametrize("costs", [SCLITE, SPEECHBRAIN])
@settings(max_examples=40)
@given(st.lists(st.tuples(st.text("abc", max_size=12), st.text("abc", max_size=12)), max_size=20))
def test_a_batch_equals_the_textbook_table_for_each_pair(costs, pairs):
    alignments = align_all([pair[0] for pair in pairs], [pair[1] for pair in pairs], costs)
    assert alignments == [textbook_alignment(*pair, costs) for pair in pairs]


@pytest.mark.parametrize("costs", [SCLITE, SPEECHBRAIN])
@settings(max_examples=60)
@given(st.lists(st.text("abc", max_size=8), min_size=5, max_size=5))
def test_a_lone_pair_that_strays_from_the_diagonal_equals_the_textbook_table(costs, parts):
    head, deleted, middle, inserted, tail = parts
    pair = head + deleted + middle * 3 + tail, head + middle * 3 + inserted + tail
    assert align(*pair, costs) == textbook_alignment(*pair, costs)


def test_steps_index_both_sides():
    alignment = align(["a", "big", "red", "door"], ["a", "bed", "door", "too"])
    assert list(alignment.steps()) == [
        Step("C", 0, 0),
        Step("D", 1, None),
        Step("S", 2, 1),
        Step("C", 3, 2),
        Step("I", None, 3),
    ]
    assert alignment.correct_in_reference() == [True, False, False, True]
    assert alignment.correct_in_hypothesis() == [True, False, True, False]


def test_lists_of_unequal_length_are_refused():
    with pytest.raises(SLUError, match="2 references but 1 hypotheses"):
        align_all(["a", "b"], ["a"])


def test_a_pair_past_the_size_limit_is_refused():
    with pytest.raises(SLUError, match="cut it into segments"):
        align("a" * 50_000, "b" * 50_000)
