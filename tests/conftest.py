import gc
import os
import shutil
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

import hf_slu
import tones

# Torch and Transformers bring many objects, which the collector would otherwise walk again and again.
gc.set_threshold(100_000)

settings.register_profile("repeatable", derandomize=True, database=None, deadline=None, max_examples=150)
settings.load_profile("repeatable")


def made_once(name, make, tmp_path_factory):
    """A folder that the first of the run's processes makes, and all of them read."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    with FileLock(folder.with_suffix(".lock")):
        if not folder.with_suffix(".done").exists():
            make(folder)
            folder.with_suffix(".done").touch()
    return folder


@pytest.fixture(scope="session")
def public_data():
    """The folder of public corpora that HF_SLU_DATA names."""
    if "HF_SLU_DATA" not in os.environ:
        pytest.skip("HF_SLU_DATA is not set")
    return Path(os.environ["HF_SLU_DATA"])


@pytest.fixture(scope="session")
def tone_corpus(tmp_path_factory):
    sizes = {"train": 160, "validation": 12, "test": 12}
    return made_once("tones", lambda folder: tones.write_corpus(folder, **sizes), tmp_path_factory)


@pytest.fixture
def small_corpus(tmp_path):
    """A few rows that a test may change."""
    return tones.write_corpus(tmp_path / "small", train=16, validation=5)


@pytest.fixture(scope="session")
def tone_model(tone_corpus, tmp_path_factory):
    """The folder of a model that has learned the tone language. No test may change it."""

    def train(folder):
        hf_slu.train(tones.RECIPE, data=tone_corpus, output=folder)

    return made_once("tone_model", train, tmp_path_factory)


@pytest.fixture
def model(tone_model, tmp_path):
    """A copy of the tone model that a test may change."""
    return shutil.copytree(tone_model, tmp_path / "model")


@pytest.fixture(scope="session")
def slu(tone_model):
    from transformers import pipeline

    return pipeline("automatic-speech-recognition", model=tone_model)


@pytest.fixture(scope="session")
def metric_cache(tmp_path_factory):
    """An empty cache for `evaluate`. A process can have only one, since it imports the metrics from there."""
    folder = tmp_path_factory.mktemp("metric_cache")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("MODULES", "METRICS", "EVALUATE"):
            patch.setattr(f"evaluate.config.HF_{name}_CACHE", folder / name.lower())
        yield folder
