"""What `score` reads, how it pairs rows, and what it refuses."""

import gzip
import json

import pytest

from hf_slu import SLUError, report, score
from hf_slu.corpora.manifest import write_manifest

REFERENCE = [
    {"id": "a", "text": "un <boisson> thé glacé </boisson>", "speaker": "ana", "intent": "order"},
    {
        "id": "b",
        "text": "<nombre> deux </nombre> <boisson> cafés </boisson>",
        "speaker": "bo",
        "intent": "order",
    },
]
PREDICTIONS = [
    {"id": "b", "text": "<nombre> dix </nombre> <boisson> cafés </boisson>", "intent": "order"},
    {"id": "a", "text": "un <boisson> thé glacé </boisson>", "intent": "ask"},
]


@pytest.fixture
def save(tmp_path):
    def save(name, content, encoding="utf-8"):
        if isinstance(content, str):
            (tmp_path / name).write_bytes(content.encode(encoding))
        else:
            write_manifest(tmp_path / name, content)
        return tmp_path / name

    return save


def test_rows_pair_by_id_wherever_they_come_from(save):
    scores = score(REFERENCE, PREDICTIONS)
    assert (scores["wer"], scores["cver"], scores["intent_accuracy"]) == (1 / 5, 1 / 3, 1 / 2)
    folder = save("test.jsonl", REFERENCE).parent
    save("validation.jsonl", REFERENCE[:1])
    assert score(folder, save("out.csv", PREDICTIONS)) == scores
    assert score(folder, PREDICTIONS[1:], split="validation")["wer"] == 0


def test_a_spreadsheet_copy_scores_the_same(save):
    lines = ["Commandes;;;", "ID;Text;Speaker;Intent", *(";".join(row.values()) for row in REFERENCE), ";;;"]
    assert score(save("ref.csv", "\r\n".join(lines), "cp1252"), PREDICTIONS) == score(REFERENCE, PREDICTIONS)


def test_a_missing_prediction_is_deleted_and_reported(caplog):
    scores = score(REFERENCE, PREDICTIONS[1:])
    assert (scores["utterances"], scores["missing"], scores["counts"]["cer"]["deletions"]) == (2, 1, 2)
    assert "no prediction, counted as deleted: 1, such as 'b'" in caplog.text


@pytest.mark.parametrize(
    ("reference", "hypothesis", "message"),
    [
        (REFERENCE, [*PREDICTIONS, {"id": "c", "text": ""}], "hypothesis 3: id 'c' is not in the reference"),
        (REFERENCE, PREDICTIONS * 2, "hypothesis 3: duplicate id 'b'"),
        (["a", "b"], ["a"], "2 references but 1 hypotheses"),
        (["<x> a"], ["a"], "reference 1: malformed"),
        (["a"], [3], "hypothesis 1: must be tagged text"),
        (["a"], [{"intent": "x"}], "nothing to score"),
        (["a"], [{"text": "a", "label_transform": 3}], "`label_transform`: must be an object"),
        (["a"] * 2, ["a", {"text": "a", "label_transform": {"star": True}}], "not that of the first row"),
        ("calls.ctm", "calls.stm", "in that order"),
    ],
)
def test_mistakes_are_named(reference, hypothesis, message):
    with pytest.raises(SLUError, match=message):
        score(reference, hypothesis)


def test_empty_references_keep_their_insertions():
    scores = score(["", ""], ["<x> a b </x>", ""])
    assert scores["wer"] is scores["cer"] is scores["ser"] is scores["recall"] is None
    assert (scores["counts"]["wer"]["insertions"], scores["counts"]["ser"]["errors"], scores["f1"]) == (
        2,
        1,
        0,
    )
    assert score(["", "a"], ["b", "a"])["wer"] == 1


def test_one_reference_with_no_concept_is_scored_with_the_others():
    scores = score(["", "b", "<x> a </x>"], ["<x> b </x>", "<x> b </x>", "<x> a </x>"])
    assert (scores["utterances"], scores["counts"]["cer"]["insertions"]) == (3, 2)
    assert (scores["wer"], scores["cer"], scores["cver"], scores["ser"]) == (0.5, 2, 2, 2)


def test_a_word_is_never_matched_across_two_pairs():
    assert score(["a b", "c d"], ["a", "b c d"])["wer"] == 2 / 4


def test_rates_are_summed_errors_over_summed_lengths():
    references, hypotheses = ["a b", "c " * 20], ["x y", "c " * 20]
    assert score(references, hypotheses)["wer"] == score(references[::-1], hypotheses[::-1])["wer"] == 2 / 22


def test_a_malformed_hypothesis_is_repaired():
    assert score(["<x> a </x> <y> b </y>"], ["> <x> a <y> b"])["cver"] == 0


def test_intents_alone_get_an_accuracy_and_no_error_rate():
    scores = score(REFERENCE, [{"id": "a", "intent": "order"}, {"id": "b", "intent": "ask"}])
    assert (scores["intent_accuracy"], scores["wer"], scores["cer"]) == (0.5, None, None)


def test_normalisation_follows_the_row_unless_told_otherwise():
    pair = [{"text": "Table 12, merci", "language": "fr"}], ["table douze merci"]
    assert [score(*pair, **options)["wer"] for options in ({}, {"language": "en"}, {"normalize": False})] == [
        0,
        1 / 3,
        2 / 3,
    ]


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_a_star_model_is_scored_on_a_starred_reference(save, name):
    transform = {"labels": "entities", "rename": {}, "star": True}
    predictions = save(name, [{"id": "1", "text": "* <loc> caen </loc> *", "label_transform": transform}])
    scores = score(["we left <loc.adm.town> <name> Caen </name> </loc.adm.town> at dawn"], predictions)
    assert (scores["cver"], scores["ser"], scores["wer"], scores["character_error_rate"]) == (
        0,
        0,
        None,
        None,
    )


def test_a_label_set_applies_to_both_sides():
    pair = ["<nombre-chambre-reservation> deux >"], ["<nombre-chambre-disponible-hotel> deux >"]
    assert score(*pair, labels="segments")["cer"] == 0
    relaxed = score(pair[0], ["<nombre-chambre> deux >"], labels="relax")
    assert (relaxed["cer"], relaxed["definitions"]["cer"]) == (0, "sclite's costs; relax labels")


def test_figures_are_broken_down_by_speaker_and_by_label():
    scores = score(REFERENCE, PREDICTIONS, by_label=True, by_speaker=True)
    assert {name: figures["wer"] for name, figures in scores["by_speaker"].items()} == {"ana": 0, "bo": 0.5}
    assert list(scores["by_label"]) == ["boisson", "nombre"]
    assert scores["by_label"]["nombre"] == {
        "references": 1,
        "predictions": 1,
        "cer": 0,
        "cver": 1,
        "precision": 0,
        "recall": 0,
        "f1": 0,
    }


def test_the_interval_is_that_of_a_binomial_share():
    scores = score(["a"] * 400, ["b"] * 80 + ["a"] * 320, bootstrap=1000)
    assert scores["intervals"]["wer"] == pytest.approx([0.2 - 1.96 * 0.02, 0.2 + 1.96 * 0.02], abs=0.005)


def test_the_paired_test_sees_a_gain_that_the_intervals_hide():
    references, system = ["a"] * 400, ["b"] * 200 + ["a"] * 200
    worse = score(references, system, baseline=["b"] * 212 + ["a"] * 188)["comparison"]["wer"]
    assert (worse["baseline"], worse["difference"]) == pytest.approx((0.53, -0.03))
    assert worse["p_value"] < 0.01
    assert worse["interval"][1] < 0
    assert score(references, system, baseline=["a"] * 188 + ["b"] * 212)["comparison"]["wer"]["p_value"] > 0.4
    assert score(references, system, baseline=system)["comparison"]["wer"]["p_value"] == 1


def test_trn_markup_case_and_missing_lines(save):
    reference = save("r.trn", "\ufeff;; notes\r\n{ OK / all right } (um) Éva (Ana-1)\r\n\r\nbye (ana-2)\r\n")
    hypothesis = save("h.TRN", "all right e\u0301va (ANA-1)\n")
    scores = score(reference, hypothesis, by_speaker=True)
    assert (scores["counts"]["wer"]["correct"], scores["wer"], scores["character_error_rate"]) == (4, 0, 0)
    assert (scores["missing"], list(scores["by_speaker"])) == (1, ["ana"])
    assert score(reference, hypothesis, optional_words=False)["wer"] == 1 / 4


def test_tags_in_nist_files_are_concepts(save):
    reference = save("r.stm", "f 1 ana 0 2 <o> to <Town> Pau </Town>\n")
    words = "".join(f"f 1 0.{n} 0.1 {word}\n" for n, word in enumerate(["to", "<Town>", "po", ">"]))
    scores = score(reference, save("h.ctm", words))
    assert (scores["wer"], scores["cer"], scores["cver"]) == (0.5, 0, 1)


def test_unsorted_ctm_words_go_by_their_times(save):
    reference = save("r.stm", "f 1 ana 2 4 c\nf 1 ana 0 2 a b\n")
    scores = score(reference, save("h.ctm", "f 1 3 0.5 c\nf 1 1 0,5 b\nf 1 0 0.5 a\n"))
    assert (scores["wer"], scores["word_nce"]) == (0, None)


@pytest.mark.parametrize(
    ("reference", "hypothesis", "message"),
    [
        ("a (s_1)", "a", "h.trn, row 1: a TRN line must end with its id"),
        ("a (s_1)", "a (s_2)", "row 1: id 's_2' is not in the reference"),
        ("a (s_1)\nb (S_1)", "a (s_1)", "row 2: duplicate id"),
        ("{ a / b (s_1)", "a (s_1)", "s_1: an alternation opens"),
        ("f 1 ana 0 x a", "f 1 0 1 a", "r.stm, row 1: an STM line must be"),
        ("f 1 ana 2 1 a", "f 1 0 1 a", "ends .* before it starts"),
        ("f 1 ana 0 1 a", "f 1 nan 1 a", "h.ctm, row 1: a CTM line must be"),
        ("f 1 ana 0 1 a", "f 2 0 1 a", "channel '2' is not in the reference"),
        ("f 1 ana 0 1 a", "f 1 * * <ALT_BEGIN>\nf 1 0 1 a", "do not match up"),
    ],
)
def test_mistakes_in_nist_files_are_named(save, reference, hypothesis, message):
    names = ("r.trn", "h.trn") if "(" in reference else ("r.stm", "h.ctm")
    with pytest.raises(SLUError, match=message):
        score(save(names[0], reference), save(names[1], hypothesis))


@pytest.fixture
def gold(tmp_path):
    row = {
        "slurp_id": 7,
        "scenario": "music",
        "action": "play_now",
        "intent": "unused",
        "tokens": [{"surface": word} for word in ("Play", "Nina", "Vale")],
        "entities": [{"type": "artist", "span": [1, 2]}],
        "recordings": [{"file": "one.flac"}, {"file": "two.flac"}],
    }
    (tmp_path / "gold.jsonl.gz").write_bytes(gzip.compress(json.dumps(row).encode()))
    return tmp_path / "gold.jsonl.gz"


def test_slurp_skips_and_counts_missing_and_extra_predictions(save, gold):
    meaning = {"scenario": "music", "action": "stop", "entities": [{"type": "artist", "filler": "Nina vale"}]}
    scores = score(
        gold, save("p.jsonl", [{"file": name, **meaning} for name in ("one.flac", "x.flac")]), format="slurp"
    )
    assert (scores["utterances"], scores["missing"], scores["extra"]) == (1, 1, 1)
    assert (scores["scenario_accuracy"], scores["intent_accuracy"], scores["f1"]) == (1, 0, 0)
    assert scores["slu_f1"] == pytest.approx(2 / (2 + 1 / 2 + 1 / 9))


@pytest.mark.parametrize("name", ["one", "audio/one.flac", "7"])
def test_slurp_gold_scores_this_packages_predictions(save, gold, name):
    prediction = {"id": name, "text": "play <artist> nina vale </artist>", "intent": "music_play_now"}
    scores = score(gold, save("p.jsonl", [prediction]), format="slurp")
    assert (scores["utterances"], scores["slu_f1"], scores["intent_accuracy"]) == (1, 1, 1)


def test_mistakes_with_slurp_files_are_named(save, gold):
    predictions = save("p.jsonl", [{"file": "one.flac", "scenario": "music", "entities": []}])
    with pytest.raises(SLUError, match="row 1: not a SLURP prediction: it lacks 'action'"):
        score(gold, predictions, format="slurp")
    with pytest.raises(SLUError, match="--format slurp"):
        score(gold, predictions)
    with pytest.raises(SLUError, match="labels is for tagged text"):
        score(gold, predictions, format="slurp", labels="relax")


def test_a_star_without_a_score_is_not_reported_as_a_fault(caplog):
    words = [{"text": "tea", "score": 0.9}]
    prediction = {"text": "* <drink> tea </drink>", "words": words, "label_transform": {"star": True}}
    scores = score(["one <drink> tea </drink>"], [prediction])
    assert (scores["cver"], scores["wer"], scores["word_nce"], caplog.text) == (0, None, None, "")


def test_a_sheet_of_themes_scores_the_calls_that_it_names(tmp_path):
    (sheet := tmp_path / "themes.csv").write_text(
        "Fichier;Thème;Split\nA.wav;Panne;\nb;Facture;test\nc.wav;panne;\nd.wav;Panne;train\n", "utf-8"
    )
    rows = [{"id": f"calls/{name}.wav", "intent": "Panne"} for name in "abc"]
    scores = score(sheet, rows)
    assert (scores["utterances"], scores["intent_accuracy"]) == (3, 2 / 3)
    assert "Facture" in report(sheet, rows, output=tmp_path / "report.html").read_text("utf-8")
    with pytest.raises(SLUError, match=r"cannot tell 'other/a\.wav' from 'calls/a\.wav'"):
        score(sheet, [*rows, {"id": "other/a.wav", "intent": "Panne"}])


@pytest.mark.parametrize(
    "sheet",
    [
        "id,theme\na,x\nb,y",
        "audio,theme\nA.wav,x\nb.wav,y",
        "file,theme,split\na,x,test\nb,y,test\nc,x,train",
    ],
)
def test_a_sheet_may_name_calls_in_any_column_and_list_other_splits(tmp_path, sheet):
    (tmp_path / "themes.csv").write_text(sheet)
    rows = [{"id": f"calls/{name}.wav", "intent": "x"} for name in ("abc" if "split" in sheet else "ab")]
    assert score(tmp_path / "themes.csv", rows)["intent_accuracy"] == 0.5


def test_an_intent_is_the_same_in_another_case_but_not_with_another_accent(caplog):
    expected = [{"intent": "Salé."}, {"intent": "salé"}]
    assert score(expected, [{"intent": "salé"}, {"intent": "sale"}])["intent_accuracy"] == 0.5
    assert "'salé' and 'sale' differ only in accents" in caplog.text


def test_a_manifest_is_not_written_as_plain_text_under_a_compressed_name(tmp_path):
    with pytest.raises(SLUError, match="not compressed"):
        write_manifest(tmp_path / "a.jsonl.gz", REFERENCE)


def test_calls_of_one_name_in_different_folders_do_not_pair():
    with pytest.raises(SLUError, match="not in the reference"):
        score([{"id": "mon/2.wav", "intent": "x"}], [{"id": "tue/2.wav", "intent": "x"}])


def test_a_time_that_no_recording_reaches_is_refused(tmp_path):
    (tmp_path / "a.stm").write_text("f A bo 0 1e40 lift\nf A bo 2 4 lid\n")
    (tmp_path / "a.ctm").write_text("f A 0 1 lift\n")
    with pytest.raises(SLUError, match=r"a\.stm, row 1"):
        score(tmp_path / "a.stm", tmp_path / "a.ctm", format="stm")
