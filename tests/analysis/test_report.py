import base64
import io

import lxml.html
import numpy as np
import pytest
import soundfile

import hf_slu
import tones
from hf_slu.analysis import clips
from running import hf_slu_command

ORDERS = ["a <size> large </size> <drink> tea </drink>", "<drink> milk </drink> please", "thanks"]
HEARD = ["a <size> large tea </size>", "<drink> silk </drink> please", "<drink> thanks </drink>"]


@pytest.fixture
def report(tmp_path):
    def written(*sources, **options):
        return lxml.html.parse(hf_slu.report(*sources, output=tmp_path / "report.html", **options)).getroot()

    return written


def texts(page, path):
    return [" ".join(element.text_content().split()) for element in page.xpath(path)]


def findings(page):
    return [title.removesuffix("See them").strip() for title in texts(page, "//ol[@class='findings']//h3")]


def sections(page):
    return page.xpath("//section/@id")


def recorded(folder, seconds):
    noise = np.random.default_rng(0).uniform(-0.3, 0.3, (int(seconds * 8000), 2))
    soundfile.write(folder / "call.wav", noise, 8000)
    return str(folder / "call.wav")


def test_figures_and_intervals_are_those_of_score(report):
    options = {"train": ORDERS[:1], "labels": "segments"}
    page, scores = report(ORDERS, HEARD, **options), hf_slu.score(ORDERS, HEARD, bootstrap=1000, **options)
    rows = {row.get("data-figure"): texts(row, "td")[1:3] for row in page.xpath("//tr[@data-figure]")}
    assert {"wer", "cer", "cver", "ser", "f1", "unseen_error_rate"} <= rows.keys()
    for name, cells in rows.items():
        assert cells == [f"{scores[name]:.2%}", "{:.2%} to {:.2%}".format(*scores["intervals"][name])]


def test_the_largest_cause_comes_first(report):
    page = report(ORDERS, HEARD)
    assert findings(page) == ["Absorbed by its neighbour", "Misheard words", "Right words, needless tag"]
    assert texts(page, "//tr[@data-family]/td[2]") == ["1", "2", "1"]
    assert "hf-slu lm" in texts(page, "//*[@class='remedy']/code")


def test_with_no_error_there_is_nothing_to_fix(report):
    page = report(ORDERS, ORDERS, ORDERS)
    assert findings(page) == ["Nothing to fix here"]
    assert sections(page) == ["summary", "changes", "concepts", "scores"]


def test_plain_transcripts_are_analysed_by_word(report):
    heard = [{"text": "a red boar", "words": [{"score": s} for s in (0.9, 0.8, 0.2)]}, {"text": ""}]
    page = report(["a big red door", "go"], heard, ["a big red door", "no"], train=["a big red go"])
    assert findings(page) == ["Words dropped", "Words heard as others"]
    assert texts(page, "//*[@id='novelty']//tr[td='Error rate']/td")[1:] == ["50.0%", "100.0%"]
    assert texts(page, "//*[@id='thresholds']/tr/td") == [
        *("every word", "66.7%", "40.0%"),
        *("score ≥ 0.8", "100.0%", "40.0%"),
    ]
    assert "concept" not in page.get_element_by_id("summary").text_content().lower()


def test_intents_alone_get_their_confusions_and_calibration(report):
    said = [{"text": "hello", "intent": intent} for intent in ("buy", "buy", "sell")]
    heard = [{"intent": intent, "score": 0.5} for intent in ("sell", "buy", None)]
    page = report(said, heard, [{"intent": "buy"}] * 3)
    assert findings(page) == ["Wrong intent"]
    assert texts(page, "//*[contains(@class, 'confusions')]//td") == ["buy", "sell", "1"]
    assert texts(page, "//*[@id='calibration-error']") == ["0.0%"]


def test_a_star_model_has_no_word_errors(report):
    starred = ["* <size> large </size> <drink> tea </drink>", "*", "*"]
    page = report(ORDERS, [{"text": text, "label_transform": {"star": True}} for text in starred], HEARD)
    assert findings(page) == ["Hidden by a star"]
    assert "words" not in sections(page)


def test_a_missing_prediction_is_its_own_cause(report):
    said = [{"id": n, "text": text} for n, text in enumerate(ORDERS)]
    assert findings(report(said, said[1:])) == ["No prediction for the row"]


def test_the_first_error_of_a_long_utterance_is_shown(report):
    before = "uh " * 3000
    page = report([f"{before}<n> one </n> {before}"], [f"oh {before}<n> won </n> {before}"])
    assert texts(page, "//article//*[@class='concept wrong']") == ["n one", "n won"]


def test_long_text_that_swells_when_escaped_leaves_room_for_the_audio(tmp_path):
    def row(n, mark):
        word, labels = "&" * 70 + mark, [f"{'&' * 70}{n}-{depth}" for depth in range(8)]
        text = " ".join(f"<{label}> {word} </{label}>" for label in labels * 2)
        return {"id": "&" * 500 + str(n), "speaker": "&" * 500 + str(n), "text": text}

    sides = ([row(n, mark) for n in range(220)] for mark in "ab")
    page = hf_slu.report(*sides, output=tmp_path / "report.html", normalize=False)
    assert page.stat().st_size + clips.BUDGET_BYTES < 15_000_000


def test_audio_is_the_rows_own_part_and_stops_at_the_budget(report, tmp_path, monkeypatch):
    monkeypatch.setattr(clips, "BUDGET_BYTES", 20_000)
    call = recorded(tmp_path, 40)
    parts = [{"audio": call, "start": 2, "end": 3}, {"audio": "gone.wav"}, {"audio": call}, {"audio": call}]
    page = report([{"id": n, "text": "yes", **part} for n, part in enumerate(parts)], ["no"] * 4)
    sounds = [base64.b64decode(address.partition(",")[2]) for address in page.xpath("//audio/@src")]
    assert [soundfile.info(io.BytesIO(each)).duration for each in sounds] == pytest.approx([1, 30], abs=0.2)
    notes = ["", "(its audio could not be read)", "(first 30 s)", "(no room for its audio)"]
    assert texts(page, "//article/header/span") == notes


def test_the_command_says_that_it_embeds_audio_and_can_leave_it_out(tmp_path):
    said = tones.write_rows(tmp_path / "said.jsonl", [{"id": "a", "text": "yes"}])
    heard = tones.write_rows(
        tmp_path / "heard.jsonl", [{"id": "a", "text": "no", "audio": recorded(tmp_path, 1)}]
    )
    page = tmp_path / "out" / "page.html"
    for flags, embeds in (([], True), (["--no-audio"], False)):
        run = hf_slu_command("report", said, heard, "--output", page, *flags)
        assert run.status == 0
        assert ("personal" in run.errors) == ("personal" in page.read_text()) == embeds
        assert ("<audio" in page.read_text()) == embeds
        assert str(tmp_path) not in page.read_text()


@pytest.mark.parametrize(
    ("sources", "options", "message"),
    [
        ([ORDERS, HEARD], {"output": "predictions.jsonl"}, "one HTML file"),
        ([[], []], {}, "has no row"),
        (["said.stm", "heard.ctm"], {}, "reads manifests"),
        ([ORDERS, HEARD], {"model": "model"}, "needs references with both"),
        ([["a"], ["b"], [{"text": "*", "label_transform": {"star": True}}]], {}, "nothing to score"),
        ([ORDERS[:1], HEARD[:1], [{"text": "a", "label_transform": {"labels": "segments"}}]], {}, "--labels"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(sources, options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(hf_slu.SLUError, match=message):
        hf_slu.report(*sources, **options)
    assert not list(tmp_path.iterdir())


def test_the_model_adds_a_map_and_a_probe_of_each_layer(report, tone_model, tone_corpus, tmp_path):
    rows = tones.read_rows(tone_corpus / "train.jsonl")[:24]
    for row in rows:
        row["audio"] = str(tone_corpus / row["audio"])
    heard = hf_slu.predict(tone_model, tones.write_rows(tmp_path / "sample.jsonl", rows))
    rows[0] |= {"text": "do", "concepts": []}
    page = report(rows, heard, model=tone_model)
    counts = hf_slu.score(rows, heard)["counts"]["cver"]
    assert len(page.xpath("//circle[@class='right']")) == counts["correct"]
    assert (
        len(page.xpath("//circle[@class='dot broken']")) == counts["substitutions"] + counts["insertions"] > 0
    )
    commonest, _, last = (float(cell[:-1]) for cell in texts(page, "//*[@id='probes']//td[2]"))
    assert commonest < 70 < 85 < last
