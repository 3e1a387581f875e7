from pathlib import Path

import pytest

import hf_slu
from corpus_fixtures.benchmarks import write_slurp
from corpus_fixtures.broadcasts import write_ester, write_quaero
from corpus_fixtures.dialogues import write_media, write_portmedia
from encoders import save_encoder
from folders import ROOT
from hf_slu.training.recipe_file import read_recipe
from running import hf_slu_command
from tones import TINY

RECIPES = ROOT / "training_scripts" / "recipes"
SHRUNK = ["network.hidden_size=8", "stages.*.epochs=1", "stages.*.batch_size=2"]


@pytest.fixture(scope="module")
def workplace(tmp_path_factory):
    """A folder whose `data/` holds every corpus that the recipes name, converted from the fixtures."""
    root = tmp_path_factory.mktemp("recipes")
    broadcasts, entities = write_ester(root / "ester"), write_quaero(root / "quaero")
    sources = dict.fromkeys(("epac", "ester2", "repere", "decoda"), broadcasts)
    sources |= {"etape": entities, "quaero": entities, "slurp": write_slurp(root / "slurp")}
    sources |= {"media": write_media(root / "media"), "portmedia": write_portmedia(root / "portmedia")}
    for name, source in sources.items():
        hf_slu.prepare("transcriber" if name == "decoda" else name, source, root / "data" / name)
    hf_slu.prepare("quaero", entities, root / "data" / "silver")
    save_encoder("wav2vec2", root / "encoder")
    return root


@pytest.mark.parametrize(
    ("recipe", "layers", "last_label"),
    [
        ("media", [6, 6, 7, 7], "command-tache"),
        ("media_segmentation", [5] * 5, "command-tache"),
        ("etape", [5] * 3, "name.first"),
        ("media_encoder", [2, 2], "command-tache"),
        ("slurp_encoder", [2, 2], "person"),
    ],
)
def test_each_recipe_runs_to_a_model_that_predicts(workplace, monkeypatch, recipe, layers, last_label):
    monkeypatch.chdir(workplace)
    front_end = "network.encoder=encoder" if "encoder" in recipe else "network.conv_channels=1"
    status, stages, errors = hf_slu_command("train", RECIPES / f"{recipe}.yaml", front_end, *SHRUNK)
    assert status == 0, errors
    assert [stage["layers"] for stage in stages] == layers
    assert last_label in stages[-1]["labels"]

    corpus = f"data/{recipe.split('_')[0]}"
    hf_slu.predict(f"runs/{recipe}", corpus, "predictions.jsonl")
    assert (hf_slu.score(corpus, "predictions.jsonl")["wer"] is None) == stages[-1]["star"]


def test_a_dry_run_describes_the_stages_and_writes_nothing(workplace, monkeypatch):
    monkeypatch.chdir(workplace)
    _, stages, _ = hf_slu_command(
        "train", RECIPES / "media_segmentation.yaml", "--dry-run", "--output", "dry"
    )
    assert [stage["labels"] for stage in stages[::3]] == [[], ["concept"]]
    assert set(stages[1]["labels"]) <= {"time", "func", "loc", "org", "pers", "prod", "amount", "event"}
    assert all(stage["hours"] > 0 and 49e6 < stage["parameters"] < 52e6 for stage in stages)
    assert not Path("dry").exists()


@pytest.mark.parametrize(
    ("text", "overrides", "cause"),
    [
        ("stages: [{epocs: 3}]", [], "stages.0: unknown key 'epocs'; did you mean 'epochs'?"),
        ("# nothing yet", [], "the recipe is empty"),
        ("Network: {}", [], "did you mean 'network'?"),
        ("seed: 0", ["network.hiden_size=3"], "did you mean 'hidden_size'?"),
        ("stages: [{name: words}]", ["stages.wrds.epochs=3"], "did you mean 'words'?"),
        ("corpora: {media: a}", ["corpora.medai=b"], "did you mean 'media'?"),
        ("seed: 0", ["epochs"], "key=value"),
        ("stages: [{epochs: 0}]", [], "stages.0.epochs: input should be greater than 0, not '0'"),
        ("stages: [{data: elsewhere}]", [], "--data would go unused"),
        ("stages: [{labels: words, star: true}]", [], "cannot go with star"),
        ("stages: [{labels: entities}]", [], "leaves no concept"),
        ("stages: [{batch_size: 2, accumulation: 3}]", [], "cannot be shared"),
        ("stages: [{vector: embedding}]", [], "row 1: the model needs embedding"),
        ("network: {encoder: x, size: small}", [], "size does not apply with an encoder"),
        ("seed: 1\nseed: 2", [], "line 2: 'seed' is written twice"),
        ("stages:\n\t- epochs: 1", [], "line 2: not valid YAML"),
        ("seed: !!python/object/apply:os.getpid []", [], "not valid YAML"),
        ("a: &a [*a, *a]", [], "nested 20 deep"),
    ],
)
def test_a_mistake_in_a_recipe_is_one_line(small_corpus, tmp_path, text, overrides, cause):
    (tmp_path / "recipe.yaml").write_text(text)
    arguments = [tmp_path / "recipe.yaml", *overrides, "--data", small_corpus, "--output", tmp_path / "model"]
    status, _, errors = hf_slu_command("train", *arguments)
    assert (status, errors.count("\n")) == (2, 1)
    assert cause in errors


def test_aliases_are_not_expanded_in_a_recipes_key(tmp_path):
    doublings = "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(12))
    (tmp_path / "recipe.yaml").write_text(f"a0: &a0 [x]\n{doublings}*a12 : x")
    with pytest.raises(hf_slu.SLUError, match="a list or mapping cannot be a key"):
        read_recipe(tmp_path / "recipe.yaml")


def test_an_override_changes_one_stage_even_through_an_anchor(small_corpus, tmp_path):
    (tmp_path / "recipe.yaml").write_bytes("\ufeff- &first {epochs: 4}\r\n- *first\r\n".encode())
    stages = hf_slu.train(
        tmp_path / "recipe.yaml", data=small_corpus, overrides=["stages.1.epochs=9"], dry_run=True
    )
    assert [stage["epochs"] for stage in stages] == [4, 9]


def test_names_stay_as_written_and_empty_sections_are_absent(small_corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("recipe.yaml").write_text("output: 1.10\nlanguage: no\nnetwork:\ncorpora:\ndata: tones\n")
    hf_slu.train("recipe.yaml", overrides=[*TINY, f"corpora.tones={small_corpus}"])
    assert hf_slu.SLUTokenizer.from_pretrained("1.10").language == "no"


def test_figures_reach_tensorboard(small_corpus, tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    (stage,) = hf_slu.train(
        data=small_corpus, output=tmp_path / "model", overrides=[*TINY, "tracker=tensorboard"]
    )
    events = EventAccumulator(str(tmp_path / "model" / "training" / "logs")).Reload()
    assert events.Scalars("stage-1/loss")[-1].step == stage["updates"]
