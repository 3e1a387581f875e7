import os
from pathlib import Path

import pytest

import hf_slu
import tones


@pytest.fixture(scope="session")
def public_data():
    """The folder of public corpora that HF_SLU_DATA names."""
    if "HF_SLU_DATA" not in os.environ:
        pytest.skip("HF_SLU_DATA is not set")
    return Path(os.environ["HF_SLU_DATA"])


@pytest.fixture(scope="session")
def tone_corpus(tmp_path_factory):
    return tones.write_corpus(tmp_path_factory.mktemp("tones"), train=160, validation=12, test=12)


@pytest.fixture
def small_corpus(tmp_path):
    """A few rows that a test may change."""
    return tones.write_corpus(tmp_path / "small", train=16, validation=5)


@pytest.fixture(scope="session")
def tone_model(tone_corpus, tmp_path_factory):
    """The folder of a model that has learned the tone language."""
    augmentation = {"speed": 0, "time_masks": 0, "frequency_masks": 0, "joined": 0.4, "silence": 0.05}
    stage = {"epochs": 24, "batch_size": 4, "learning_rate": 0.01, "augmentation": augmentation}
    folder = tmp_path_factory.mktemp("tone_model")
    hf_slu.train({"network": tones.NETWORK, "stages": [stage]}, data=tone_corpus, output=folder)
    return folder


@pytest.fixture(scope="session")
def slu(tone_model):
    from transformers import pipeline

    return pipeline("automatic-speech-recognition", model=tone_model)
