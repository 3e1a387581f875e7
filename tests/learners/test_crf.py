import random

import numpy as np
import pycrfsuite
import pytest
from safetensors.numpy import load_file, save_file

from hf_slu.errors import SLUError
from hf_slu.learners.crf import CRF


def examples(seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        labels = rng.choices("abc", k=rng.randint(1, 7))
        features = [
            {f"hint {rng.choice(label * 2 + 'abc')}": 1.0, "height": rng.gauss(label == "a", 1)}
            for label in labels
        ]
        yield features, labels


@pytest.fixture(scope="module")
def crf():
    return CRF.fit(examples(0, 80), l2=0.1, iterations=30)


def test_paths_and_marginals_are_those_of_crfsuite(crf, tmp_path):
    settings = {"c2": 0.1, "max_iterations": 30, "feature.possible_transitions": True}
    trainer, peer = pycrfsuite.Trainer("lbfgs", settings, verbose=False), pycrfsuite.Tagger()
    for example in examples(0, 80):
        trainer.append(*example)
    trainer.train(str(tmp_path / "peer"))
    peer.open(str(tmp_path / "peer"))
    crf.save(tmp_path)
    loaded, sequences = CRF.load(tmp_path), [features for features, _ in examples(1, 30)]

    for features, best, table in zip(
        sequences, loaded.label(sequences), loaded.marginals(sequences), strict=True
    ):
        assert best.labels == peer.tag(features)
        expected = [[peer.marginal(label, at) for label in loaded.labels] for at in range(len(features))]
        assert table == pytest.approx(np.array(expected), abs=1e-4)
        assert best.probabilities == pytest.approx([*map(peer.marginal, best.labels, range(9))], abs=1e-4)


def test_any_string_can_name_a_feature_or_a_label():
    odd = ["a --> b: 1.0", "two\nlines", "\0", "}", ""]
    crf = CRF.fit([([[name]], [name]) for name in odd])
    assert [best.labels for best in crf.label([[[name]] for name in odd])] == [[name] for name in odd]


def test_empty_and_very_long_sequences_are_labelled(crf):
    empty, long = crf.label([[], [["hint b", "never seen"]] * 5000])
    assert (empty.labels, set(long.labels)) == ([], {"b"})
    assert 0 < min(long.probabilities) <= max(long.probabilities) <= 1
    assert crf.label([]) == []


def test_one_label_is_always_given():
    assert CRF.fit([([["x"]], ["only"])]).label([[["x"], ["y"]]]) == [(["only", "only"], [1, 1])]


@pytest.mark.parametrize("damage", ["cut", "indices", "transitions"])
def test_a_damaged_file_is_refused(crf, tmp_path, damage):
    crf.save(tmp_path)
    file = tmp_path / "crf.safetensors"
    arrays = {name: array.copy() for name, array in load_file(file).items()}
    if damage == "cut":
        file.write_bytes(file.read_bytes()[:100])
    else:
        save_file(arrays | {damage: arrays["indices"] + 10**6 if damage == "indices" else np.zeros(2)}, file)
    with pytest.raises(SLUError, match="cannot be loaded"):
        CRF.load(tmp_path)


def test_bundles_label_like_their_names():
    crf = CRF.fit([([["a", "b"], ["c"]], ["X", "Y"]), ([["c", "b"], ["a"]], ["Y", "Z"])])
    bundled = crf.label_bundles([[["a\nb"], ["c\nnew", "a\nb"]], [], [["c", "b"]]])
    named = crf.label([[["a", "b"], ["c", "new", "a", "b"]], [], [["c", "b"]]])
    assert bundled == [(labels, pytest.approx(probabilities)) for labels, probabilities in named]
