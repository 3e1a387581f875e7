import doctest
import socket
from pathlib import Path

import evaluate
import pytest

from hf_slu import SLUError
from hf_slu.workflows.load_metric import load_metric

METRICS = Path(__file__).parents[2] / "metrics"


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a metric used the network"))


@pytest.mark.parametrize("name", ["ser", "cer", "cver", "nce", "eter", "slu_f1"])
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
