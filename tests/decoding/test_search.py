import itertools
import math
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import log_softmax

from hf_slu import SLUError, SLUTokenizer
from hf_slu.decoding import beam
from hf_slu.decoding.greedy import decode_greedily
from hf_slu.decoding.kneser_ney import estimate
from hf_slu.decoding.language_model import LanguageModel
from hf_slu.decoding.learning import imported_model
from hf_slu.decoding.tuning import TuningCase, measure, tune
from hf_slu.model.tokenization import BLANK
from hf_slu.text.domain import SlotValues
from hf_slu.text.tagged import TaggedText
from scripted import FRAME_SECONDS, heard, material, search_for, tokenizer_with

TOKENIZER = tokenizer_with("city", "day", "trip")
SENTENCES = [
    "a train to <city> bern </city>",
    "a train to <city> porto </city> on <day> monday </day>",
    "a boat to <city> porto </city>",
    "book <trip> to <city> bern </city> </trip> please",
    "two seats on <day> friday </day>",
    "twenty seats please",
]


@pytest.fixture(scope="module")
def search():
    return search_for(material(SENTENCES, TOKENIZER).language_model(), TOKENIZER)


def best(search, text, tokenizer=TOKENIZER):
    return str(search.decode(heard(text, tokenizer))[0].text)


def test_the_language_model_mends_what_the_network_doubts(search):
    said = "a tr{e:a}in to <city> b{u:e}rn > on <day> monda{i:y} >"
    assert "burn" in decode_greedily(heard(said, TOKENIZER), TOKENIZER.symbols, 1).text.words
    assert best(search, said) == "a train to <city> bern </city> on <day> monday </day>"


def test_the_language_model_acts_from_a_words_first_letter(search):
    """With room for one reading, a model that waited for the word's end would have lost the right one."""
    assert best(search.with_settings({"width": 1}), "a {d:t}{w:r}{o:a}in") == "a train"


def test_unseen_words_are_written_and_not_glued(search):
    scores = heard("a train to <city> la paz > with zoe quigley", TOKENIZER)
    spaces = scores[:, TOKENIZER.symbols.index("|")] == 0
    scores[spaces, :2] = np.log([0.45, 0.55])  # The blank nearly wins over each boundary.
    assert str(search.decode(scores)[0].text) == "a train to <city> la paz </city> with zoe quigley"


def test_every_word_has_the_times_of_its_letters(search):
    scores = heard("a boat to <city> porto >", TOKENIZER)
    assert search.decode(scores)[0].words == decode_greedily(scores, TOKENIZER.symbols, 1).words


def test_a_concept_left_open_is_closed(search):
    assert best(search, "a boat to <city> porto") == "a boat to <city> porto </city>"


@settings(max_examples=60)
@given(st.lists(st.sampled_from(["<city>", "<day>", "<trip>", ">", "to", "bern", "xy"]), max_size=12))
def test_markers_nest_only_as_they_did_in_the_text(search, tokens):
    for hypothesis in search.decode(heard(" ".join(tokens), TOKENIZER), n_best=3):
        text = hypothesis.text
        assert TaggedText.parse(str(text)) == text
        assert [word.text for word in hypothesis.words] == list(text.words)
        nested = {(text.concepts[c.parent].label, c.label) for c in text.concepts if c.parent is not None}
        assert nested <= {("trip", "city")}


@pytest.mark.parametrize("seed", range(5))
def test_the_n_best_are_those_that_trying_every_path_gives(seed):
    tokenizer = SLUTokenizer(symbols=[BLANK, "|", "a", "b"])
    ngrams = estimate([["a", "ab"], ["b", "a"], ["ab", "b", "a"], ["ba"]], order=3)
    only_known = {"weight": 0.8, "letter_bonus": 0.3, "unknown_letter": 99, "margin": 60, "width": 500}
    search = search_for(LanguageModel([ngrams]).with_settings(only_known), tokenizer)
    scores = log_softmax(np.random.default_rng(seed).normal(size=(6, 4)), axis=1).astype(np.float32)

    totals = defaultdict(float)
    for path in itertools.product(range(4), repeat=6):
        words = tuple("".join("_ ab"[s] for s, _ in itertools.groupby(path) if s).split())
        if set(words) <= set(ngrams.vocabulary):
            totals[words] += math.exp(scores[range(6), path].sum())
    expected = {
        words: math.log(total) + 0.8 * (sum(ngrams.log_probs(words)) + 0.3 * len("".join(words)))
        for words, total in totals.items()
    }
    ranked = sorted(expected, key=expected.get, reverse=True)[:4]
    found = search.decode(scores, n_best=50)
    # The search for the best keeps one text for each future, so it may miss a near tie in scores this flat.
    level = expected[found[0].text.words]
    assert level > expected[ranked[0]] - 1
    assert {hypothesis.text.words: hypothesis.score - found[0].score for hypothesis in found[:4]} == (
        pytest.approx({words: min(expected[words] - level, 0) for words in ranked}, abs=1e-3)
    )
    assert sum(hypothesis.posterior for hypothesis in found) == pytest.approx(1)


@pytest.mark.parametrize("seed", range(10))
def test_the_best_does_not_depend_on_how_many_are_asked_for(search, seed):
    scores = heard("a train to <city> porto > on <day> monday >", TOKENIZER, floor=-5)
    scores = log_softmax(scores + np.random.default_rng(seed).normal(0, 2.5, scores.shape), axis=1)
    narrow = search.with_settings({"width": 4})
    for far in (False, True):
        first, *others = narrow.decode(scores, n_best=8, far=far)
        assert replace(first, posterior=1) == narrow.decode(scores)[0]
        assert others
        assert all(other.score <= first.score for other in others)


def test_runners_up_that_are_far_behind_come_only_on_request(search):
    scores = heard("a boat", TOKENIZER, floor=-16)
    assert [len(search.decode(scores, 2, far=far)) for far in (False, True)] == [1, 2]


def test_a_search_knows_the_words_of_its_ngrams_and_classes():
    listed = {"city": SlotValues({"la paz": "LPB"})}
    model = material(SENTENCES, TOKENIZER, listed=listed).with_number_class("en").language_model()
    words = ["train", "paz", "ninety", "bern", "zebra"]
    assert list(filter(search_for(model, TOKENIZER).knows, words)) == ["train", "paz", "ninety"]


@pytest.mark.parametrize("order", [2, 5])
def test_a_search_expects_the_values_that_it_met_under_each_label(order):
    sentences = [*SENTENCES, "on <day> may the third </day>"]
    plain = material(sentences, TOKENIZER, listed={"trip": SlotValues({"far away": "far"})})
    search = search_for(plain.with_number_class("en").language_model(order), TOKENIZER)
    expected = [("city", "bern"), ("day", "may the twenty first"), ("trip", "far away")]
    others = [("city", "monday"), ("city", "bern porto"), ("day", "may the"), ("day", "zoo"), ("trip", "far")]
    assert [pair for pair in expected + others if search.expects(pair[0], pair[1].split())] == expected


@pytest.mark.parametrize("symbols", [TOKENIZER.symbols, [BLANK, "▁", "▁la", "▁l", "im", *"alimpz"]])
def test_a_closed_list_gives_its_entries_in_the_networks_symbols(symbols):
    tokenizer, phrases = SLUTokenizer(symbols=symbols), ["la paz", "lima", "la"]
    search = search_for(material(SENTENCES, tokenizer).language_model(), tokenizer)
    assert not search.closed_lists
    closed = search.with_values("city", phrases)[0].closed_lists["city"]
    assert ("lima" in closed, "bern" in closed) == (True, False)
    for phrase in phrases:
        node = 0
        for symbol in tokenizer.ids_of(phrase.split()):
            first, stop = closed.tree["first_child"][node : node + 2]
            node = first + closed.tree["letter"][first:stop].tolist().index(symbol)
        assert closed.entries[closed.tree["entry"][node]] == phrase


def test_subwords_in_any_split_spell_the_same_words():
    tokenizer = SLUTokenizer(symbols=["[1]", "▁", "▁to", "▁t", "o", "▁ber", "▁bur", "▁b", "er", "n", BLANK])
    search = search_for(
        material(["to <city> bern </city>"], tokenizer).adapted_model(tokenizer.has_subwords), tokenizer
    )
    frames = [{"▁to": 0.5, "▁t": 0.5}, {"o": 0.5, BLANK: 0.5}, {"▁bur": 0.6, "▁ber": 0.4}, {"n": 1}]
    scores = np.log([[frame.get(symbol, 1e-6) for symbol in tokenizer.symbols] for frame in frames])
    first, *others = search.decode(scores, n_best=5)
    assert str(first.text) == "to <city> bern </city>"
    assert [(word.start, word.stop) for word in first.words][1] == (2, 4)
    assert len({str(hypothesis.text) for hypothesis in (first, *others)}) == 1 + len(others)


def test_an_elided_word_needs_no_boundary_after_it():
    tokenizer = tokenizer_with(language="fr")
    search = search_for(
        material(["ouvre l' <lieu> entrée </lieu>"], tokenizer).adapted_model(tokenizer.has_subwords),
        tokenizer,
    )
    assert best(search, "ouvre l'entrée", tokenizer) == "ouvre l' <lieu> entrée </lieu>"


def test_a_number_never_seen_is_recognised_through_its_class():
    said = "ninet{i:y} s{a:e}v{i:e}n seats please"
    plain = material(SENTENCES, TOKENIZER)
    with_class = search_for(plain.with_number_class("en").language_model(), TOKENIZER)
    assert best(with_class, said) == "ninety seven seats please"
    assert best(search_for(plain.language_model(), TOKENIZER), said) == "nineti savin seats please"
    assert best(with_class.with_settings({"class_penalty": 60}), said) == "nineti savin seats please"


def test_a_listed_label_takes_only_its_values():
    listed = {"city": SlotValues({"la paz": "LPB", "lima": "LIM"})}
    search = search_for(material(SENTENCES, TOKENIZER, listed=listed).language_model(), TOKENIZER)
    assert best(search, "a boat to <city> l{e:i}m{o:a} > please") == "a boat to <city> lima </city> please"
    assert "<city> bern" not in best(search, "a boat to <city> bern >")


def test_values_replace_those_of_a_label_that_had_no_class(search):
    changed, labels = search.with_values(
        "city", [f"town {a}{b}{c}" for a, b, c in itertools.product("abcdefg", repeat=3)]
    )
    said = "a train to <city> town {x:f}ed > on <day> friday >"
    assert (best(changed, said), labels) == (
        "a train to <city> town fed </city> on <day> friday </day>",
        {"city"},
    )
    assert "town xed" in best(search, said)


@pytest.mark.parametrize("closer", [">", "</city>", None])
def test_another_toolkits_ngrams_may_have_either_closer_or_no_marker(closer):
    ngrams = estimate([["to", "<city>", "bern", closer] if closer else ["to", "bern"]] * 3)
    search = search_for(imported_model(ngrams, None, TOKENIZER.labels, "en"), TOKENIZER)
    assert best(search, "to <city> b{u:e}rn >") == "to <city> bern </city>"


def test_labels_may_have_the_names_that_ngrams_reserve():
    tokenizer = tokenizer_with("s", "unk")
    search = search_for(
        material(["<s> one </s> and <unk> two </unk>"], tokenizer).language_model(), tokenizer
    )
    assert best(search, "<s> {u:o}ne > and <unk> two >", tokenizer) == "<s> one </s> and <unk> two </unk>"


def test_a_long_recording_loses_nothing_and_is_searched_in_short_stretches(search, monkeypatch):
    lengths, workspace = [], beam.Workspace.of
    monkeypatch.setattr(beam.Workspace, "of", lambda *given: lengths.append(given[-1]) or workspace(*given))
    text = TaggedText.parse(" ".join(SENTENCES * 30))
    scores = heard(" ".join(text.tokens(shared_closer=True)), TOKENIZER)
    found = search.decode(scores, n_best=2)[0]
    assert found.text == text
    assert found.words == decode_greedily(scores, TOKENIZER.symbols, 3).words
    assert max(lengths) * FRAME_SECONDS <= 30 < len(scores) * FRAME_SECONDS / 4


@pytest.mark.parametrize("fill", [0.0, -np.inf, np.nan])
@pytest.mark.parametrize("frames", [0, 1, 40])
def test_scores_that_say_nothing_still_give_a_hypothesis(search, fill, frames):
    assert search.decode(np.full((frames, TOKENIZER.vocab_size), fill, np.float32), n_best=2)


def test_threads_share_one_search(search):
    clips = [heard(" ".join(TaggedText.parse(s).tokens(True)), TOKENIZER) for s in SENTENCES * 5]
    with ThreadPoolExecutor(4) as pool:
        assert [str(found[0].text) for found in pool.map(search.decode, clips)] == SENTENCES * 5
    assert beam.search.targetoptions["nogil"]


def test_scores_for_another_alphabet_are_refused(search):
    with pytest.raises(SLUError, match=f"each of {TOKENIZER.vocab_size} symbols"):
        search.decode(np.zeros((5, TOKENIZER.vocab_size + 1), np.float32))


def test_tuning_lowers_the_errors_and_leaves_fixed_settings():
    tokenizer = tokenizer_with()
    timid = search_for(material(["tea for two"], tokenizer).language_model(), tokenizer).with_settings(
        {"weight": 0.1}
    )
    scores = heard("t{i:e}a for two", tokenizer)
    scores[3, tokenizer.symbols.index("e")] = -3
    recordings = [TuningCase(TaggedText.parse("tea for two"), scores)]
    start = measure(timid, recordings)
    tuned = tune(start, recordings, {"letter_bonus": 0})
    assert (start.errors, tuned.errors) == (1, 0)
    assert tuned.decoder.settings["letter_bonus"] == timid.settings["letter_bonus"]
