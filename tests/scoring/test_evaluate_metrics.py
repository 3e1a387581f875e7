import doctest
import inspect
import socket
from pathlib import Path

import evaluate
import pytest

from folders import ROOT
from hf_slu import SLUError
from hf_slu.workflows.load_metric import load_metric

METRICS = ROOT / "metrics"
NAMES = ["ser", "cer", "cver", "nce", "eter", "slu_f1"]


@pytest.fixture(autouse=True)
def no_network(monkeypatch, metric_cache):
    """The libraries are not told that they are offline, since a user's would not be."""
    for switch in (
        "evaluate.config.HF_EVALUATE",
        "datasets.config.HF_HUB",
        "huggingface_hub.constants.HF_HUB",
    ):
        monkeypatch.setattr(f"{switch}_OFFLINE", False)
    for owner, name in ((socket, "getaddrinfo"), (socket.socket, "connect")):
        monkeypatch.setattr(owner, name, lambda *_, **__: pytest.fail("a metric used the network"))


@pytest.mark.parametrize("name", NAMES)
def test_a_metric_loads_from_the_package_into_an_empty_cache(name, metric_cache, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    metric = load_metric(name)
    assert Path(inspect.getfile(type(metric))).is_relative_to(metric_cache)
    assert name in metric.compute(references=["<a> x </a>"], predictions=["<b> x </b>"])


@pytest.mark.parametrize("name", NAMES)
def test_the_cards_example_runs(name, monkeypatch):
    monkeypatch.chdir(METRICS.parent)
    results = doctest.testfile(str(METRICS / name / "README.md"), module_relative=False)
    assert results.attempted and not results.failed


def test_batches_of_strings_and_rows_add_up(tmp_path):
    metric = evaluate.load(str(METRICS / "cer"), cache_dir=str(tmp_path))
    metric.add(reference="<a> x </a>", prediction={"text": "<b> x </b>", "audio": object()})
    metric.add_batch(references=["<a> x </a> " * 3, ""], predictions=["<a> x </a> " * 3, "<a> x"])
    assert metric.compute()["cer"] == 2 / 4


def test_mistakes_are_named():
    with pytest.raises(SLUError, match="did you mean 'cver'"):
        load_metric("cverr")
    with pytest.raises(SLUError, match="2 references but 1 predictions"):
        load_metric("ser").compute(references=["a", "b"], predictions=["a"])
