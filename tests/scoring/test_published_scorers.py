"""The outputs of LNE's and SLURP's own scorers, on public data."""

import json

import pytest

from hf_slu import score

pytestmark = pytest.mark.public_data

SLURP_TABLES = {
    "Scenario": ["scenario_accuracy"] * 3,
    "Action": ["action_accuracy"] * 3,
    "Intent (scen_act)": ["intent_accuracy"] * 3,
    "Entities": ["precision", "recall", "f1"],
    "Entities (distance word)": ["slu_word_precision", "slu_word_recall", "slu_word_f1"],
    "Entities (distance char)": ["slu_character_precision", "slu_character_recall", "slu_character_f1"],
    "Slu f1": ["slu_precision", "slu_recall", "slu_f1"],
}


def test_ser_equals_lnes_scorer(public_data):
    cases = [json.loads(line) for line in (public_data / "ser_cases.jsonl").read_text("utf-8").splitlines()]
    counts = [score([case["ref"]], [case["hyp"]])["counts"].get("ser") for case in cases]
    assert len(cases) == 300
    assert [tuple(each.values()) if each else (0, 0) for each in counts] == [
        (c["cost"], c["ref_slots"]) for c in cases
    ]


@pytest.mark.parametrize("system", ["gold_hermit", "google_sfid", "multi_slurp_hermit"])
def test_every_figure_equals_slurps_scorer(public_data, system):
    folder = public_data / "slurp"
    scores = score(folder / "test.jsonl.gz", folder / f"{system}.predictions.jsonl.gz", format="slurp")
    lines = [
        line.split("\t") for line in (folder / f"{system}.expected.tsv").read_text().splitlines() if line
    ]
    official = {
        title[0]: list(map(float, row[1:4])) for title, row in zip(lines[::2], lines[1::2], strict=True)
    }
    for title, names in SLURP_TABLES.items():
        assert [scores[name] for name in names] == pytest.approx(official[title], abs=1e-9), title
