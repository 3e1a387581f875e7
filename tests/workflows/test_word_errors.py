import json
import shutil

import numpy as np
import pytest
import soundfile

import hf_slu
from folders import change_json
from hf_slu import word_errors
from hf_slu.workflows.word_errors.recognised import read_recognised
from misheard import FRUITS, RATE, hum
from running import hf_slu_command
from tones import read_rows, write_rows


def write_call(folder, name, seed, turns=24):
    """The wrong words are the quiet ones, on channel B only. The recogniser's own confidences say nothing."""
    rng, heard, said, gains = np.random.default_rng(seed), [], [], []
    for start in 3.0 * np.arange(turns):
        words, right = rng.choice(FRUITS, 6), rng.random(6) > 0.3
        heard += [f"{name} B {start + 0.3 * n:.2f} 0.28 {w} {rng.random():.2f}" for n, w in enumerate(words)]
        said.append(f"{name} B ana {start} {start + 3} {' '.join(np.where(right, words, 'other'))}")
        gains += [*np.where(right, 1, 0.1), 0, 0, 0, 0]
    sound = hum([150] * len(gains))
    soundfile.write(
        folder / f"{name}.wav", np.stack([sound, sound * np.repeat(gains, round(0.3 * RATE))], 1), RATE
    )
    (folder / f"{name}.ctm").write_text("\n".join(heard))
    (folder / f"{name}.stm").write_text("\n".join(said))


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calls")
    write_call(folder, "old", 0)
    write_call(folder, "new", 1)
    word_errors(folder / "old.ctm", folder / "detector", reference=folder / "old.stm")
    return folder


def test_new_confidences_beat_the_recognisers_in_score(calls, tmp_path):
    output = tmp_path / "scored.ctm"
    run = hf_slu_command(
        "word-errors", calls / "new.ctm", "--detector", calls / "detector", "--output", output
    )
    before, after = (hf_slu.score(calls / "new.stm", ctm) for ctm in (calls / "new.ctm", output))
    assert before["word_nce"] < 0 < 0.6 < after["word_nce"]
    assert before["wer"] == after["wer"]
    assert run.rows == [{"words": 144, "expected_errors": pytest.approx(144 * after["wer"], abs=6)}]


def test_a_ctm_keeps_its_order_comments_alternations_and_columns(calls, tmp_path):
    lines = [
        ";; by day",
        "NEW B 0,6 0,28 Épi 0.5 lex ana",
        "",
        "new B * * <ALT_BEGIN>",
        "new B 0 0.28 a 1",
        "new B * * <ALT_END>",
    ]
    (tmp_path / "in.CTM").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    word_errors(tmp_path / "in.CTM", tmp_path / "out.ctm", detector=calls / "detector", audio=calls)
    written = [line.split() for line in (tmp_path / "out.ctm").read_text(encoding="utf-8").splitlines()]
    assert [cells[:5] + cells[6:] for cells in written] == [c[:5] + c[6:] for c in map(str.split, lines)]
    assert all(0 < float(written[row][5]) < 1 for row in (1, 4))


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "a.stm",
            "rec 1 ana 0 2 { room / suite } (uh) 21\nrec 1 ana 2 9 IGNORE_TIME_SEGMENT_IN_SCORING",
            [False, True, True, None],
        ),
        ("a.stm", "rec 1 ana 0 9 <o> the <kind> suite </kind> 21 now", [True, True, True, False]),
        ("a.trn", "a suite 21 please (REC)\nnot heard (other)", [False, True, True, True]),
        ("a.csv", "id,text,language\nrec,The <kind> suite </kind> twenty-one!,en", [True, True, True, False]),
        (
            "a.csv",
            "id,audio,start,end,text\nx,rec.wav,0,1,a suite\ny,rec.wav,2,3,please",
            [False, True, None, True],
        ),
    ],
)
def test_words_are_judged_against_each_kind_of_reference(name, content, expected, tmp_path):
    (tmp_path / "a.ctm").write_text("rec 1 0 .4 the\nrec 1 .5 .4 Suite\nrec 1 1 .9 21\nrec 1 2.2 .5 please")
    (tmp_path / name).write_text(content)
    assert (
        read_recognised(tmp_path / "a.ctm", None, False).verdicts(tmp_path / name, "test", None) == expected
    )


def test_a_manifest_brings_syntax_and_gets_scores(tmp_path):
    rng, heard, said = np.random.default_rng(0), [], []
    for name in range(25):
        words, right = rng.choice(FRUITS, 5, replace=False).tolist(), rng.random(5) > 0.3
        timed = [{"text": word, "start": n / 2, "end": n / 2 + 0.4} for n, word in enumerate(words)]
        row = {"id": str(name), "text": " ".join(words), "words": timed, "note": "kept"}
        heard.append(row | {"dependencies": ["0:root" if ok else "1:dep" for ok in right]})
        said.append({"id": str(name), "text": " ".join(np.where(right, words, "other"))})
    hypotheses, reference = (
        write_rows(tmp_path / "heard.jsonl", heard),
        write_rows(tmp_path / "said.jsonl", said),
    )
    word_errors(hypotheses, tmp_path / "detector", reference=reference, prosody="none")
    word_errors(hypotheses, tmp_path / "scored.csv", detector=tmp_path / "detector")
    assert hf_slu.score(reference, tmp_path / "scored.csv")["word_nce"] > 0.8
    (tmp_path / "scored.csv").write_text((tmp_path / "scored.csv").read_text().replace("words", "Words"))
    word_errors(tmp_path / "scored.csv", tmp_path / "again.jsonl", detector=tmp_path / "detector")
    assert {row["note"] for row in read_rows(tmp_path / "again.jsonl")} == {"kept"}
    write_rows(hypotheses, [row])
    with pytest.raises(hf_slu.SLUError, match="its rows have no dependencies"):
        word_errors(hypotheses, tmp_path / "bare.jsonl", detector=tmp_path / "detector")


def test_the_language_models_text_tells_odd_words(tmp_path):
    rng, sentence, heard, said = np.random.default_rng(0), np.array(FRUITS), [], []
    for name in range(60):
        words = np.roll(sentence, rng.integers(6))
        said.append(f"{', '.join(words)}, ({name})")
        odd = rng.integers(6)
        words[odd] = words[odd - 3]
        heard += [
            f"{name} 1 {n / 2} 0.4 {word.title()}, {-rng.integers(900)}" for n, word in enumerate(words)
        ]
    texts = [" ".join(np.roll(sentence, n)) for n in range(6)]
    for name, lines in {"a.ctm": heard, "a.trn": said, "lm.txt": texts}.items():
        (tmp_path / name).write_text("\n".join(lines))
    options = {"reference": tmp_path / "a.trn", "prosody": "none"}
    without = word_errors(tmp_path / "a.ctm", tmp_path / "without", **options)
    summary = word_errors(tmp_path / "a.ctm", tmp_path / "detector", text=tmp_path / "lm.txt", **options)
    assert summary["nce"]["logistic"] > 0.6 > 0.1 > without["nce"]["logistic"]
    applied = word_errors(tmp_path / "a.ctm", tmp_path / "b.ctm", detector=tmp_path / "detector")
    assert applied["expected_errors"] == pytest.approx(60, abs=8)


@pytest.mark.parametrize(
    ("ctm", "options", "message"),
    [
        ("new B 0 0.3 a 0.5", [], "either --reference"),
        (
            "new B 0 0.3 a 0.5",
            ["--reference", "new.stm"],
            "0 words are right and 1 wrong; a detector needs 10",
        ),
        ("gone B 0 0.3 a 0.5", ["--reference", "new.stm"], "'gone', channel 'b' is not in the reference"),
        ("new B 0 0.3 a 0.5", ["--detector", "detector", "--method", "crf"], "--method is for fitting"),
        ("new B 0 0.3 a 0.5", ["--detector", "."], "is not a folder that"),
        ("new B 0 0.3 a", ["--detector", "detector"], "have no confidence"),
        ("new B 0 0.3 a 87", ["--detector", "detector"], "not from 0 to 1"),
        ("gone B 0 0.3 a 0.5", ["--detector", "detector"], "'gone', channel 'B': its audio was not found"),
        ("new 3 0 0.3 a 0.5", ["--detector", "detector"], "there is no channel 2"),
        ("new B 1500 300 a 0.5", ["--detector", "detector"], "must be in seconds"),
        ("new B 1 -0.3 a 0.5", ["--detector", "detector"], "impossible times"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(ctm, options, message, calls, tmp_path, monkeypatch):
    monkeypatch.chdir(calls)
    (tmp_path / "a.ctm").write_text(ctm)
    run = hf_slu_command(
        "word-errors", tmp_path / "a.ctm", "--audio", ".", "--output", tmp_path / "b.ctm", *options
    )
    assert (run.status, [path.name for path in tmp_path.iterdir()]) == (2, ["a.ctm"])
    assert message in run.errors


@pytest.mark.parametrize("words", [None, "a b", [{"text": "a"}], [{"text": 1, "start": 0, "end": 1}]])
def test_a_row_without_timed_words_is_named(words, calls, tmp_path):
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": "a", "words": words}))
    with pytest.raises(hf_slu.SLUError, match=r"a\.jsonl, row 1: the row needs"):
        word_errors(tmp_path / "a.jsonl", tmp_path / "b.jsonl", detector=calls / "detector")


def test_confidences_that_fitting_never_saw_change_nothing(calls, tmp_path):
    bare = [line.rpartition(" ")[0] for line in (calls / "old.ctm").read_text().splitlines()]
    (tmp_path / "bare.ctm").write_text("\n".join(bare))
    word_errors(
        tmp_path / "bare.ctm", tmp_path / "d", reference=calls / "old.stm", audio=calls, method="network"
    )
    for ctm, name in ((tmp_path / "bare.ctm", "a.ctm"), (calls / "old.ctm", "b.ctm")):
        word_errors(ctm, tmp_path / name, detector=tmp_path / "d", audio=calls)
    assert (tmp_path / "a.ctm").read_text() == (tmp_path / "b.ctm").read_text()


def test_a_detector_of_a_newer_format_is_refused(calls, tmp_path):
    file = shutil.copytree(calls / "detector", tmp_path / "detector") / "recogniser.json"
    change_json(file, format_version=2)
    with pytest.raises(hf_slu.SLUError, match="format version 2"):
        word_errors(calls / "new.ctm", tmp_path / "scored.ctm", detector=file.parent)
