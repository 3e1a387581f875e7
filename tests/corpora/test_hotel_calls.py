from collections import Counter

import numpy as np
import soundfile

import hf_slu
from folders import ROOT
from hf_slu.corpora.data import load_split

CORPUS = ROOT / "examples/hotel_calls"


def test_the_demo_corpus_is_small():
    assert 0 < sum(path.stat().st_size for path in CORPUS.rglob("*.*")) <= 4_000_000


def test_its_test_calls_have_new_voices_and_known_words(tmp_path):
    hf_slu.prepare("media", CORPUS, tmp_path / "out")
    train, validation, test = (load_split(tmp_path / "out", name) for name in ("train", "validation", "test"))
    assert (len(train), len(validation), len(test)) == (680, 80, 160)
    variants = [{row.speaker.partition("-")[0] for row in split} for split in (train, validation, test)]
    assert len(set.union(*variants)) == sum(map(len, variants))
    heard = Counter(word for row in train for word in row.text.words)
    assert min(heard[word] for row in test for word in row.text.words) >= 10
    assert all(row.audio.read().samples.std() > 0.02 for row in test)


def test_the_two_sides_of_a_call_are_not_mixed():
    samples, rate = soundfile.read(min(CORPUS.rglob("*.opus")))
    assert rate == 8_000
    assert np.abs(samples).min(axis=1).max() < 0.01
