import math
import random

import numpy as np
import pytest

from hf_slu.text.tagged import TaggedText
from hf_slu.themes.autoencoders import AutoEncoders
from hf_slu.themes.documents import Document
from hf_slu.themes.network import ThemeNetwork, encode
from hf_slu.themes.vocabulary import Vocabulary

WORDS = {
    "rail": ["train", "track", "fare"],
    "sea": ["ferry", "quay", "tide"],
    "air": ["plane", "gate", "wing"],
}
MISHEARD = {"train": "rain", "ferry": "very", "plane": "plain"}


def documents(count, seed):
    rng = random.Random(seed)
    for theme in list(WORDS) * count:
        words = (*rng.sample(WORDS[theme], 2), rng.choice(["the", "when", "late"]))
        yield Document(theme, TaggedText(words), TaggedText(tuple(MISHEARD.get(w, w) for w in words)))


@pytest.fixture(scope="module")
def networks():
    return AutoEncoders(list(documents(20, seed=0)), seed=0)


def test_words_are_chosen_and_weighted_by_tf_idf_and_gini():
    texts = [
        ("a", "fare the rare"),
        ("a", "fare the"),
        ("a", "fare the tide"),
        ("b", "tide the"),
        ("b", "tide the"),
    ]
    vocabulary = Vocabulary.fit([(theme, TaggedText.parse(text)) for theme, text in texts], words_a_theme=2)
    weights = {"fare": math.log(5 / 3), "rare": math.log(5), "the": 0, "tide": math.log(5 / 3) * (1 + 4) / 9}
    assert dict(zip(vocabulary.words, vocabulary.weights, strict=True)) == pytest.approx(weights)
    vector, nothing = vocabulary.vectors(
        [TaggedText.parse("fare tide fare boat"), TaggedText(("the",))]
    ).toarray()
    expected = np.array([2 * weights["fare"], 0, 0, weights["tide"]])
    assert vector == pytest.approx(expected / np.linalg.norm(expected)) and not nothing.any()


def test_each_theme_gives_only_its_heaviest_words():
    texts = [
        ("a", "fare fare one"),
        ("a", "fare two"),
        ("b", "tide three"),
        ("b", "tide"),
        *[("c", "wing")] * 4,
    ]
    vocabulary = Vocabulary.fit([(theme, TaggedText.parse(text)) for theme, text in texts], words_a_theme=1)
    assert list(vocabulary.words) == ["fare", "tide", "wing"]


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("raw", []),
        ("autoencoder", [50]),
        ("stacked", [50, 300, 50]),
        ("denoising", [50]),
        ("deep_denoising", [50, 300, 50]),
        ("bridge", [50, 300]),
        ("whole_bridge", [50, 300]),
    ],
)
def test_each_network_has_the_papers_layers_and_classifies_after_saving(tmp_path, networks, name, sizes):
    networks.classifier(getattr(networks, name)[: len(sizes)]).save(tmp_path)
    model, unseen = ThemeNetwork.load(tmp_path), list(documents(4, seed=1))
    assert [len(layer.biases) for layer in model.layers] == [*sizes, 256, 3]
    guesses = np.array(model.intents)[model.scores([each.recognised for each in unseen]).argmax(axis=1)]
    assert guesses.tolist() == [each.theme for each in unseen]


def test_the_bridge_leaves_the_first_auto_encoder_frozen_and_training_it_whole_does_not(networks):
    first = networks.autoencoder[0].weights.copy()
    assert not np.array_equal(networks.whole_bridge[0].weights, first)
    assert np.array_equal(networks.bridge[0].weights, first)


@pytest.mark.parametrize("name", ["denoising", "deep_denoising", "bridge", "whole_bridge"])
def test_recognised_words_are_turned_back_into_true_ones(networks, name):
    vocabulary = networks.classifier([]).vocabulary
    outputs = encode(vocabulary.vectors([TaggedText(("rain", "fare", "the"))]), getattr(networks, name))
    assert outputs[0, vocabulary.words["train"]] > 0.3 > outputs[0, vocabulary.words["rain"]]
