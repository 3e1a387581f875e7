import gzip
import math
import random
from collections import Counter, defaultdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_slu.decoding.arpa import read_arpa, write_arpa
from hf_slu.decoding.kneser_ney import estimate
from hf_slu.errors import SLUError

FIVE = ["open the <door> gate >", "shut the <door> gate >", "open the <door> hatch >", "shut it", "why"]
SMALL_ARPA = """made by hand
\\data\\
ngram 1=4
ngram 2=2

\\1-grams:
-99 <s> -0.3
-0.5 </s>
-0.4 tea -0.2
-0.6 thé

\\2-grams:
-0.1 <s> tea
-0.2 tea </s>

\\end\\
"""


def zipf_sentences(count, seed):
    rng = random.Random(seed)
    words = [f"w{rank}" for rank in range(1, 1500)]
    weights = [rank**-1.2 for rank in range(1, 1500)]
    return [rng.choices(words, weights, k=rng.randint(0, 9)) for _ in range(count)]


def total_probability(model, history):
    words = [word for word in model.vocabulary if word not in ("<s>", "</s>")]
    scores = [model.log_probs([*history, word])[-2] for word in words] + model.log_probs(history)[-1:]
    return sum(map(math.exp, scores))


def textbook_model(sentences, order):
    """Chen and Goodman's equations, written with dictionaries."""
    padded = [("<s>", *sentence, "</s>") for sentence in sentences]
    seen = Counter(s[i : i + n] for s in padded for n in range(1, order + 1) for i in range(len(s) - n + 1))
    predecessors = Counter(ngram[1:] for ngram in seen)
    followers = defaultdict(dict)
    for ngram, times in seen.items():
        if ngram != ("<s>",):
            is_raw = len(ngram) == order or ngram[0] == "<s>"
            followers[ngram[:-1]][ngram[-1]] = times if is_raw else predecessors[ngram]
    discounts = {}
    for size in range(order):
        n = Counter(c for history, after in followers.items() if len(history) == size for c in after.values())
        y = n[1] / (n[1] + 2 * n[2])
        discounts[size] = [0, *(k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3))]

    def probability(history, word):
        shorter = probability(history[1:], word) if history else 1 / (len(followers[()]) + 1)
        if not (after := followers.get(history)):
            return shorter
        taken = {other: discounts[len(history)][min(times, 3)] for other, times in after.items()}
        return (after.get(word, 0) - taken.get(word, 0) + sum(taken.values()) * shorter) / sum(after.values())

    return probability


def test_probabilities_are_those_of_the_published_equations():
    sentences = zipf_sentences(1500, seed=0)
    model, reference = estimate(sentences, 3), textbook_model(sentences, 3)
    for sentence in sentences[:10] + zipf_sentences(10, seed=1):
        padded = ("<s>", *sentence, "</s>")
        expected = [math.log(reference(padded[max(i - 2, 0) : i], padded[i])) for i in range(1, len(padded))]
        assert model.log_probs(sentence) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("order", "prune"), [(2, ()), (4, ()), (5, (0, 1, 2))])
def test_kenlm_reads_the_same_probabilities(tmp_path, order, prune):
    kenlm = pytest.importorskip("kenlm")
    sentences = zipf_sentences(1500, seed=0)
    model = estimate(sentences, order, prune)
    write_arpa(model, tmp_path / "model.arpa")
    theirs, read_again = kenlm.Model(str(tmp_path / "model.arpa")), read_arpa(tmp_path / "model.arpa")
    for sentence in sentences[:30] + zipf_sentences(30, seed=1):
        expected = [score * math.log(10) for score, _, _ in theirs.full_scores(" ".join(sentence))]
        assert model.log_probs(sentence) == pytest.approx(expected, abs=1e-4)
        assert read_again.log_probs(sentence) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("repeats", [1, 50])
def test_five_sentences_or_no_rare_word_give_probabilities_that_sum_to_one(repeats):
    model = estimate([sentence.split() for sentence in FIVE] * repeats, 5)
    for history in ([], ["open"], ["shut", "the", "<door>"], ["never", "seen"]):
        assert total_probability(model, history) == pytest.approx(1, abs=1e-5)


@settings(max_examples=60)
@given(
    st.lists(st.lists(st.sampled_from("abc"), max_size=6), min_size=1, max_size=12),
    st.integers(1, 8),
    st.sampled_from([(), (1,), (0, 2), (99,)]),
    st.lists(st.sampled_from("abcz"), max_size=4),
)
def test_any_text_order_and_pruning_give_a_distribution(sentences, order, prune, history):
    model = estimate(sentences, order, prune, vocabulary=["d"])
    assert total_probability(model, history) == pytest.approx(1, abs=1e-5)


def test_pruning_drops_the_rare_ngrams():
    model = estimate([sentence.split() for sentence in FIVE], 3, prune=[1])
    assert [len(order) for order in model.orders] == [12, 7, 5]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.arpa", SMALL_ARPA.encode()),
        ("windows.arpa", SMALL_ARPA.replace("\n", "\r\n").encode("utf-8-sig")),
        ("small.arpa.gz", gzip.compress(SMALL_ARPA.encode())),
    ],
)
def test_an_arpa_file_is_read_however_it_was_saved(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    scores = read_arpa(tmp_path / name).log_probs(["tea", "thé"])
    assert [score / math.log(10) for score in scores] == pytest.approx([-0.1, -0.8, -0.5])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\data\\", "", "no .data. line"),
        ("\\end\\", "", "cut short"),
        ("ngram 2=2", "ngram 2=3", r"announces \[4, 3\]"),
        ("-0.1 <s> tea", "-0.1 <s> milk", "line 13: a word of this n-gram"),
        ("-0.1 <s> tea", "-0.2 tea </s>", "line 14: this n-gram is listed twice"),
        ("-0.1 <s> tea", "much <s> tea", "line 13: expected a log probability and 2 word"),
        ("-0.6 thé", "0.6 thé", "line 10: not the logarithm"),
        ("-0.6 thé", "1e308 thé", "line 10: not the logarithm"),
        ("-0.6 thé", "nan thé", "line 10: not the logarithm"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_fault_in_an_arpa_file_is_named(tmp_path, old, new, message):
    (tmp_path / "bad.arpa").write_text(SMALL_ARPA.replace(old, new), encoding="utf-8")
    with pytest.raises(SLUError, match=f"bad.arpa: .*{message}"):
        read_arpa(tmp_path / "bad.arpa")


@given(
    st.lists(st.tuples(st.integers(0, 15), st.sampled_from([*SMALL_ARPA.split("\n"), "1e999 a"])), max_size=3)
)
def test_a_scrambled_arpa_file_is_read_or_refused(tmp_path_factory, changes):
    lines = SMALL_ARPA.split("\n")
    for number, line in changes:
        lines[number] = line
    path = tmp_path_factory.getbasetemp() / "scrambled.arpa"
    path.write_text("\n".join(lines), encoding="utf-8")
    try:
        assert all(map(math.isfinite, read_arpa(path).log_probs(["tea", "milk"])))
    except SLUError as error:
        assert str(error).startswith(str(path))
