import doctest
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
import yaml

from hf_slu.training.recipe_file import read_recipe
from tones import RATE, voice

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture
def readers_folder(tone_model, tmp_path, monkeypatch):
    """What the examples take for granted: a model, and two recordings."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(tone_model, "model")
    order, agent = voice("do rome an ale")[0], voice("bern", lead=2.5)[0]
    soundfile.write("order.wav", order, RATE)
    soundfile.write("call.wav", np.stack([np.pad(order, (0, len(agent) - len(order))), agent], axis=1), RATE)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "(?:python|pycon)")], ids=lambda page: page.name
)
def test_python_examples_run(page, readers_folder):
    if page.name == "synthesis.md" and not shutil.which("espeak-ng"):
        pytest.skip("espeak-ng is not installed")
    names, runner = {}, doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for block in blocks(page, "(?:python|pycon)"):
        if ">>>" in block:
            example = doctest.DocTestParser().get_doctest(block, names, page.name, None, 0)
            assert runner.run(example, clear_globs=False).failed == 0
            names = example.globs
        else:
            exec(block, names)


def test_the_recipe_example_is_valid():
    (example,) = blocks(ROOT / "docs" / "training.md", "yaml")
    assert read_recipe(yaml.safe_load(example)).corpus_names() == ["news", "calls"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
