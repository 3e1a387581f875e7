import doctest
import re
import shutil

import pytest
import soundfile
import yaml

from folders import ROOT
from hf_slu.training.recipe_file import read_recipe
from tones import RATE, SPEECH, call, voice

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture
def readers_folder(model, metric_cache, tmp_path, monkeypatch):
    """What the examples take for granted: a model, and two recordings."""
    monkeypatch.chdir(tmp_path)
    soundfile.write("order.wav", SPEECH, RATE)
    soundfile.write("call.wav", call(SPEECH, voice("bern", lead=2.5)[0]), RATE)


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
