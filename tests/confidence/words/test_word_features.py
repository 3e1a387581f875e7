from itertools import islice, product

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_slu import SLUTokenizer
from hf_slu.confidence.evidence import Evidence, Judged
from hf_slu.confidence.words import WordConfidence, WordSettings, prosody
from hf_slu.confidence.words.decoded import passage_of
from hf_slu.confidence.words.lexical import ngram_clues, search_clues
from hf_slu.confidence.words.passage import NO_SOUND, Passage
from hf_slu.confidence.words.pitch import pitch_track
from hf_slu.decoding.greedy import decode_greedily
from hf_slu.decoding.kneser_ney import estimate
from hf_slu.model.tokenization import BLANK
from hf_slu.text.tagged import TaggedText
from misheard import RATE, hum
from scripted import FRAME_SECONDS, heard, material, search_for, tokenizer_with

TOKENIZER = tokenizer_with("pet")
SENTENCES = st.lists(st.sampled_from("abcd"), min_size=1, max_size=6)


@pytest.fixture(scope="module")
def search():
    texts = [f"feed the <pet> {pet} </pet> now" for pet in ("cat", "bat", "dog")]
    return search_for(material(texts, TOKENIZER).language_model(), TOKENIZER)


def evidence_of(text, search=None):
    scores = heard(text, TOKENIZER)
    found = search.decode(scores, 8) if search else [decode_greedily(scores, TOKENIZER.symbols, 3)]
    return Evidence(found, scores, TOKENIZER, FRAME_SECONDS, NO_SOUND, 16_000, search)


@pytest.mark.parametrize(("hertz", "rate"), [(65, 8000), (110, 16_000), (233, 44_100), (480, 16_000)])
def test_the_pitch_of_a_voice_whose_second_harmonic_is_the_loudest(hertz, rate):
    phase = 2 * np.pi * hertz * np.arange(rate // 2) / rate
    voice = 0.6 * np.sin(phase) + np.sin(2 * phase + 1) + 0.5 * np.sin(3 * phase)
    assert pitch_track(voice.astype("f4"), rate)[5:-5] == pytest.approx(hertz, rel=0.015)


def test_silence_and_hiss_have_no_pitch():
    hiss = np.random.default_rng(0).standard_normal(16_000).astype("f4")
    assert not any(pitch_track(sound, 16_000).any() for sound in (hiss, 0 * hiss, hiss[:3], hiss[:0]))


def test_prosody_is_measured_on_each_words_own_sound():
    sound = hum([100, 100, 200]) * np.repeat(np.float32([1, 0.1, 1]), round(0.3 * RATE))
    passage = Passage(
        ["go", "on", "then"], np.array([0.03, 0.33, 0.67]), np.array([0.27, 0.57, 0.87]), None, sound, RATE
    )
    assert prosody.pitch(passage)["pitch"] == pytest.approx([0, 0, 1], abs=0.02)
    assert np.exp(prosody.loudness(passage)["under_loudest"]) == pytest.approx([1, 0.01, 1], rel=0.03)
    assert np.exp(prosody.timing(passage)["letter_duration"]) == pytest.approx([0.12, 0.12, 0.05])
    assert np.exp(prosody.timing(passage)["pause_before"][1:]) == pytest.approx([0.06, 0.1])


@settings(max_examples=40)
@given(st.lists(SENTENCES, min_size=1, max_size=6), SENTENCES, st.integers(3, 5))
def test_trigrams_are_seen_if_and_only_if_the_text_has_them(text, words, order):
    def trigrams(sentence):
        padded = ["<s>", "<s>", *sentence, "</s>"]
        return list(zip(padded, padded[1:], padded[2:], strict=False))

    seen = {trigram for sentence in text for trigram in trigrams(sentence)}
    expected = [trigram in seen for trigram in trigrams(words)]
    clues = ngram_clues(words, [estimate(text, order)])
    assert clues["trigram_before"].tolist() == expected[:-1]
    assert clues["trigram_around"].tolist() == expected[1:]
    assert clues["trigram_after"].tolist() == [*expected[2:], expected[-1]]


def test_the_words_of_a_class_share_its_token():
    texts = ["send <who> ada king </who> two coins", "send <who> bo </who> forty one coins"]
    model = material(texts, tokenizer_with()).with_number_class("en").language_model()
    clues = search_clues(TaggedText.parse("send <who> cy young </who> forty two coins quick"), model)
    assert clues["trigram_before"].tolist() == [True] * 6 + [False]
    assert clues["unknown"].tolist() == [False] * 6 + [True]


def test_markers_are_part_of_the_trigrams(search):
    tagged, bare = (TaggedText.parse(t) for t in ("feed the <pet> cat </pet> now", "feed the cat now"))
    assert search_clues(tagged, search.model)["trigram_before"].all()
    assert search_clues(bare, search.model)["trigram_before"].tolist() == [True, True, False, False]


def test_a_rival_reading_lowers_only_the_word_that_it_changes(search):
    passage = passage_of(evidence_of("feed the <pet> {c:b}at > now", search))
    assert 1 / (1 + np.exp(-passage.posteriors)) == pytest.approx([1, 1, 0.7 * 0.7, 1], abs=0.01)
    assert passage.clues["margin"][2] == pytest.approx(np.log(0.7 / 0.3), abs=0.01)


def test_a_words_spelling_is_scored_as_torchs_ctc_loss_does():
    evidence = evidence_of("{f:v}e{e:}{d:t}")
    loss = torch.nn.functional.ctc_loss(
        torch.from_numpy(evidence.scores),
        torch.tensor(TOKENIZER.ids_of(["feed"])),
        [len(evidence.scores)],
        [4],
        reduction="sum",
    )
    assert np.exp(passage_of(evidence).clues["spelling"]) == pytest.approx(loss.item(), abs=0.01)


def test_subwords_are_spelled_too():
    tokenizer = SLUTokenizer(symbols=["▁", "▁the", "▁c", "at", "t", BLANK])
    scores = np.log(np.eye(6, dtype="f4")[[5, 1, 5, 2, 3, 5]] + 1e-9)
    scores[4, 3:5] = np.log([0.6, 0.4])
    found = decode_greedily(scores, tokenizer.symbols, 3)
    passage = passage_of(Evidence([found], scores, tokenizer, FRAME_SECONDS, NO_SOUND, 16_000))
    assert passage.words == ("the", "cat")
    assert np.exp(passage.clues["spelling"]) == pytest.approx([0, -np.log(0.6)], abs=0.01)


def test_fitting_on_a_search_and_scoring_with_or_without_it(search):
    sure, unsure = (evidence_of(f"feed the <pet> {pet} > now", search) for pet in ("cat", "{c:b}at"))
    judged = [Judged(sure, [True] * 4, [True], True, group) for group in range(25)]
    judged += [Judged(unsure, [True, True, False, True], [False], False, group) for group in range(25)]
    judged.append(Judged(evidence_of(""), [], [], True, 0))
    detector = WordConfidence.fit(judged, WordSettings("logistic"))
    assert detector.scores(unsure).round().tolist() == [1, 1, 0, 1]
    assert detector.scores(evidence_of("")).tolist() == []
    assert detector.refit(judged).scores(unsure).tolist() == detector.scores(unsure).tolist()
    for letters in islice(product(["a", "{a:}", " ", "<pet> b >"], repeat=3), 0, None, 3):
        evidence = evidence_of("".join(letters))
        scores = detector.scores(evidence)
        assert len(scores) == len(evidence.best.words) and ((scores > 0) & (scores < 1)).all()
