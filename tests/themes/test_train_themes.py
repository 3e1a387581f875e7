import csv
import json
import math
import random
import shutil
from unittest import mock

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

import hf_slu
from hf_slu import SLUError
from hf_slu.text.tagged import TaggedText
from hf_slu.themes.classifier import ThemeClassifier
from running import hf_slu_command
from tones import RATE, call, voice, write_rows

WORDS = {
    "billing": ["invoice", "refund", "payment", "overcharged"],
    "delivery": ["parcel", "courier", "tracking", "doorstep"],
    "repairs": ["broken", "leaking", "technician", "warranty"],
}
SMALL_TALK = ["hello", "about", "my", "the", "please", "thanks", "again", "today"]
QUESTIONS = {"billing": "A refund, please!", "delivery": "my PARCEL", "repairs": "It's broken again."}


def sentences(count, seed=0):
    rng = random.Random(seed)
    for theme in list(WORDS) * count:
        words = rng.sample(WORDS[theme], 2) + rng.sample(SMALL_TALK, 3)
        yield {"text": " ".join(rng.sample(words, 5)), "intent": theme}


def trained(folder, rows, **options):
    data = write_rows(folder / "data.jsonl", rows)
    return hf_slu.train_themes(data, folder / "model", **{"method": "ngrams"} | options)


def intents(model, texts):
    return [result["intent"] for result in hf_slu.predict(model, [{"text": text} for text in texts])]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("themes")
    trained(folder, sentences(10))
    return folder / "model"


def test_the_commands_train_predict_and_score(tmp_path):
    for seed, split in enumerate(["train", "validation", "test"]):
        write_rows(tmp_path / f"{split}.jsonl", sentences(6, seed))
    model, output = tmp_path / "model", tmp_path / "predicted.jsonl"
    (summary,) = hf_slu_command("train-themes", "--data", tmp_path, "--output", model).rows
    assert list(summary["validation"]) == ["ngrams", "words", "autoencoder"]
    assert summary["intent_accuracy"] == summary["validation"][summary["method"]] == 1
    assert hf_slu_command("predict", model, tmp_path, "--output", output).status == 0
    assert hf_slu.score(tmp_path / "test.jsonl", output)["intent_accuracy"] == 1
    assert {file.suffix for file in model.rglob("*.*")} == {".json", ".npy", ".md"}


def test_the_method_that_validation_shows_best_is_kept(tmp_path):
    write_rows(tmp_path / "train.jsonl", sentences(5))
    misspelt = {
        "billing": "invoices refunded",
        "delivery": "parcels couriers",
        "repairs": "leakings brokenly",
    }
    write_rows(tmp_path / "validation.jsonl", [{"intent": k, "text": v} for k, v in misspelt.items()])
    summary = hf_slu.train_themes(tmp_path, tmp_path / "model", method="Words, ngrams")
    assert summary["method"] == "ngrams"
    assert summary["validation"] == {"words": pytest.approx(1 / 3), "ngrams": 1}


def test_a_recognisers_habitual_errors_are_learned_from_its_transcripts(tmp_path):
    errors = {"refund": "we found", "parcel": "pass all", "broken": "bro can"}
    rows = [
        row | {"Recognized": " ".join(errors.get(word, word) for word in row["text"].split())}
        for row in sentences(10)
    ]
    trained(tmp_path, rows)
    assert intents(tmp_path / "model", [*errors, *errors.values()]) == list(WORDS) * 2


def test_the_score_is_the_chance_of_being_right(tmp_path):
    rng = random.Random(0)
    rows = [
        row | {"intent": row["intent"] if rng.random() < 0.55 else rng.choice(list(WORDS))}
        for row in sentences(200)
    ]
    trained(tmp_path, rows[:300])
    results = hf_slu.predict(tmp_path / "model", [{"text": row["text"]} for row in rows[300:]])
    right = np.mean(
        [result["intent"] == row["intent"] for result, row in zip(results, rows[300:], strict=True)]
    )
    assert np.mean([result["score"] for result in results]) == pytest.approx(right, abs=0.08)


def test_unknown_words_score_lower_than_known_ones(model):
    known, unknown = hf_slu.predict(model, [{"text": "refund my invoice"}, {"text": "qwzx vvvk jjjq"}])
    assert unknown["score"] < 0.6 < 0.8 < known["score"]


def test_a_sheet_of_themes_opens_whole_in_excel(tmp_path, model):
    (result,) = hf_slu.predict(model, {"text": "my parcel " * 4000}, output := tmp_path / "themes.csv")
    header, row = output.read_text("utf-8").splitlines()
    assert header == "\ufeffid,intent,score,transcript"
    assert len(row) < 32_767 and row.endswith('[...]"') and len(result["words"]) == 8000
    assert hf_slu.score([{"intent": "delivery"}], output)["intent_accuracy"] == 1


def test_text_with_no_word_has_no_intent(model):
    assert intents(model, ["", "?!", "<what> refund </what>"]) == [None, None, "billing"]


def test_the_end_of_a_very_long_text_is_read(model):
    talk = " ".join(random.Random(0).choices(SMALL_TALK, k=9_000))
    assert intents(model, [talk + f" {' '.join(words)}" * 50 for words in WORDS.values()]) == list(WORDS)


@settings(max_examples=25)
@given(st.lists(st.lists(st.sampled_from(SMALL_TALK + WORDS["billing"]) | st.text(min_size=1)), max_size=4))
def test_a_verdict_does_not_depend_on_the_other_texts(model, word_lists):
    classifier, texts = ThemeClassifier.load(model), [TaggedText(tuple(words)) for words in word_lists]
    verdicts = classifier.predict(texts)
    assert verdicts == [classifier.predict([text])[0] for text in texts]
    assert all(score is None or (math.isfinite(score) and 0.333 <= score <= 1) for _, score in verdicts)


def turns(count, seed):
    for number, row in enumerate(sentences(count, seed)):
        for text, intent in (("hello", None), (row["text"], row["intent"]), ("thanks", None)):
            yield {"conversation": number, "text": text, "intent": intent}


def test_each_turn_gets_its_conversations_theme(tmp_path):
    assert trained(tmp_path, turns(5, seed=0))["documents"] == 15
    results = hf_slu.predict(tmp_path / "model", write_rows(tmp_path / "new.jsonl", turns(1, seed=1)))
    assert [result["intent"] for result in results] == [theme for theme in WORDS for _ in range(3)]


def test_pandas_empty_cells_name_no_conversation_and_no_theme(tmp_path):
    unlabelled = {"text": "good morning", "theme": math.nan, "conversation": math.nan}
    assert trained(tmp_path, [*turns(5, seed=0), unlabelled])["intents"] == list(WORDS)
    rows = [{"text": text, "conversation": math.nan} for text in QUESTIONS.values()]
    assert [result["intent"] for result in hf_slu.predict(tmp_path / "model", rows)] == list(QUESTIONS)


def test_turns_with_intents_of_their_own_are_classified_alone(tmp_path, caplog):
    trained(tmp_path, [row | {"conversation": number // 3} for number, row in enumerate(sentences(5))])
    assert "several intents" in caplog.text and "data.jsonl, row 1" in caplog.text
    rows = [{"text": text, "conversation": "one"} for text in QUESTIONS.values()]
    assert [result["intent"] for result in hf_slu.predict(tmp_path / "model", rows)] == list(QUESTIONS)


def test_stereo_calls_and_a_spreadsheet_of_themes_are_enough(tmp_path, tone_model, caplog):
    """Only the second side says what the call is about."""
    topics = {"Food": ["bread", "melon", "ale"], "Travel": ["rome", "bern", "oran"]}
    (calls := tmp_path / "calls").mkdir()
    lines = ["Calls of March;", "File;Theme", "gone.wav;Food", "damaged;Food"]
    for theme, words in topics.items():
        for number, word in enumerate(words):
            agent, caller = voice("do an")[0], voice(f"be {word} {words[number - 1]}", lead=1)[0]
            soundfile.write(calls / f"{word}.wav", call(agent, caller), RATE)
            lines.append(f"{word.upper()}.WAV;{theme if number else theme.lower()} ")
    (calls / "damaged.wav").write_bytes(b"not sound")
    (table := tmp_path / "themes.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    with pytest.raises(SLUError, match="give --asr MODEL"):
        hf_slu.train_themes(calls, tmp_path / "model", themes=table)
    summary = hf_slu.train_themes(calls, tmp_path / "model", themes=table, asr=tone_model, method="ngrams")
    assert (summary["documents"], summary["intents"]) == (6, ["Food", "Travel"])
    assert "damaged.wav" in caplog.text and "1 themes are of no call" in caplog.text
    results = hf_slu.predict(tmp_path / "model", [calls / "ale.wav", calls / "rome.wav"], asr=tone_model)
    assert [result["intent"] for result in results] == summary["intents"]


def test_a_recogniser_makes_the_pairs_that_the_bridge_needs(tmp_path, tone_model):
    said = {"food": ["do bread", "an melon bread"], "travel": ["do rome", "be bern rome"]}
    for split in (0, 1):
        rows = [
            {"audio": f"{texts[split]}.wav", "text": texts[split], "intent": k} for k, texts in said.items()
        ]
        write_rows(tmp_path / f"{['validation', 'train'][split]}.jsonl", rows)
        for row in rows:
            soundfile.write(tmp_path / row["audio"], voice(row["text"])[0], RATE)
    with pytest.raises(SLUError, match="true and recognised text together"):
        hf_slu.train_themes(tmp_path, tmp_path / "model", method="bridge")
    summary = hf_slu.train_themes(tmp_path, tmp_path / "model", method="bridge", asr=tone_model)
    assert summary["validation"] == {"bridge": 1}
    assert intents(tmp_path / "model", ["melon", "bern"]) == list(said)


def test_a_table_of_themes_labels_turns_and_chooses_their_split(tmp_path):
    rows = list(turns(3, seed=0))
    table = tmp_path / "themes.csv"
    with table.open("w", newline="") as file:
        labels = [(row["conversation"], row["intent"]) for row in rows if row["intent"]]
        cells = [(*label, ["train", "dev", "test"][label[0] // 3]) for label in labels]
        csv.writer(file).writerows([("conversation", "theme", "split"), *cells])
    summary = trained(tmp_path, [row | {"intent": None} for row in rows], themes=table)
    assert (summary["documents"], summary["intents"]) == (3, list(WORDS))
    assert summary["intent_accuracy"] is not None


def test_a_call_that_the_table_lacks_does_not_take_the_theme_of_a_row_number(tmp_path, caplog):
    (table := tmp_path / "themes.csv").write_text("id,theme\n1,delivery\n2,repairs\n")
    assert trained(tmp_path, [row | {"intent": None} for row in turns(1, 0)], themes=table)["documents"] == 2
    assert "3 rows have no theme" in caplog.text


@pytest.mark.parametrize(("named", "cause"), [("call", "both .*may.*june"), ("other", "no conversation")])
def test_a_table_that_fits_two_files_or_none_is_refused(tmp_path, named, cause):
    (table := tmp_path / "themes.csv").write_text(f"file,theme\n{named}.wav,delivery\n")
    with pytest.raises(SLUError, match=f"row 2: {cause}"):
        trained(tmp_path, [{"audio": "may/call.wav"}, {"audio": "june/call.wav"}], themes=table)


def test_a_theme_column_is_read_however_it_was_typed(tmp_path):
    rows = [{"Text": row["text"], "Theme": row["intent"]} for row in sentences(3)]
    rows[-1]["Theme"] = " Repairs. "
    assert trained(tmp_path, rows)["intents"] == list(WORDS)


def test_recognised_words_and_themes_train_and_a_theme_column_scores(tmp_path):
    cells = "".join(f"{row['text']};{row['intent']}\n" for row in sentences(5))
    (heard := tmp_path / "heard.csv").write_text(f"Recognised;Theme\n{cells}")
    (typed := tmp_path / "typed.csv").write_text(f"Text;Theme\n{cells}")
    hf_slu.train_themes(heard, tmp_path / "model", method="ngrams")
    assert hf_slu.score(typed, hf_slu.predict(tmp_path / "model", typed))["intent_accuracy"] == 1


def test_a_class_with_one_example_is_learned_and_never_held_out(tmp_path, caplog):
    summary = trained(tmp_path, [*sentences(8), {"text": "close my account", "intent": "leaving"}])
    assert summary["intent_accuracy"] == 1 and "one example" in caplog.text
    assert intents(tmp_path / "model", ["close the account"]) == ["leaving"]


def test_one_example_of_each_class_still_trains(tmp_path):
    rows = [{"text": text, "intent": theme} for theme, text in QUESTIONS.items()]
    assert trained(tmp_path, rows, method=())["intent_accuracy"] is None
    assert intents(tmp_path / "model", ["refund", "parcel", "broken"]) == list(QUESTIONS)


def test_copies_of_a_sentence_do_not_flatter_validation(tmp_path):
    rows = [{"text": word, "intent": theme} for theme, words in WORDS.items() for word in words] * 5
    assert trained(tmp_path, rows, method="words")["intent_accuracy"] < 0.5


def test_the_other_side_of_a_call_does_not_flatter_validation(tmp_path):
    """Only the caller's name, which both sides say, goes with the theme."""
    rows = [
        {"audio": f"{name}.wav", "channel": channel, "text": f"{opening} {name}", "intent": theme}
        for theme, names in WORDS.items()
        for name in names
        for channel, opening in enumerate(["this is", "hello dear"])
    ]
    assert trained(tmp_path, rows, method="words")["intent_accuracy"] < 0.5


def test_one_recording_of_each_class_is_still_validated(tmp_path):
    rows = [row | {"audio": f"{row['intent']}.wav", "start": at} for at, row in enumerate(sentences(8))]
    assert trained(tmp_path, rows)["intent_accuracy"] == 1


def test_a_fold_may_hold_out_the_only_pair(tmp_path):
    rows = list(sentences(1)) + list(sentences(1, seed=1))[:1]
    rows[0]["recognised"] = "we found"
    assert list(trained(tmp_path, rows, method="bridge")["validation"]) == ["bridge"]


def test_rows_with_no_word_or_no_theme_are_counted(tmp_path, caplog):
    rows = [*sentences(2), {"text": "", "intent": "billing"}, {"text": "good morning"}]
    assert trained(tmp_path, rows)["documents"] == 6
    assert "have no word" in caplog.text and "row 7" in caplog.text
    assert "have no theme" in caplog.text and "row 8" in caplog.text


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        ([{"text": "hello"}], {}, "give an `intent` column"),
        ([{"text": "a", "intent": "x"}, {"text": "b", "intent": "X"}], {}, "at least two themes"),
        ([{"text": "a", "intent": "x"}, {"text": "...", "intent": "y"}], {}, "at least two themes"),
        ([{"text": "a", "intent": number} for number in range(2_001)], {}, "2001 themes"),
        (list(sentences(1)), {"method": "brige"}, "did you mean 'bridge'"),
        (list(sentences(1)), {"method": "stacked:5"}, "has 4 layers"),
        (list(sentences(1)), {"method": "denoising"}, "true and recognised text together"),
        (list(sentences(1)), {"asr": "any"}, "needs rows with `audio`"),
        ([{"audio": f"{x}.wav", "intent": x} for x in "xy"], {"asr": "any"}, "row 1: .*x.wav: no such file"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_folder(tmp_path, rows, options, cause):
    with pytest.raises(SLUError, match=cause):
        trained(tmp_path, rows, **options)
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize("name", ["intents/weights.npy", "intents/names.json", "config.json"])
def test_a_damaged_folder_is_named(tmp_path, model, name):
    copy = shutil.copytree(model, tmp_path / "copy")
    (copy / name).write_text(json.dumps({"model_type": "hf_slu_themes"}))
    with pytest.raises(SLUError, match="copy cannot be loaded"):
        intents(copy, ["hello"])


def test_a_stopped_run_does_not_hear_the_same_calls_again(tmp_path, tone_model, caplog):
    rows = []
    for word, theme in {"bread": "food", "melon": "food", "rome": "travel", "bern": "travel"}.items():
        soundfile.write(tmp_path / f"{word}.wav", voice(f"be {word}")[0], RATE)
        rows.append({"audio": f"{word}.wav", "intent": theme})
    data = write_rows(tmp_path / "calls.jsonl", rows)
    stop = mock.patch("hf_slu.workflows.train_themes.best_classifier", side_effect=KeyboardInterrupt)
    with stop, pytest.raises(KeyboardInterrupt):
        hf_slu.train_themes(data, tmp_path / "model", asr=tone_model)
    with (tmp_path / "model.transcripts.jsonl").open("a") as journal:
        journal.write('\n["cut sho')
    soundfile.write(tmp_path / "bern.wav", voice("be oran")[0], RATE)
    with caplog.at_level("INFO", "hf_slu"):
        hf_slu.train_themes(data, tmp_path / "model", asr=tone_model, method="ngrams")
    assert "3 transcripts are those of an earlier run" in caplog.text
    assert intents(tmp_path / "model", ["melon", "oran"]) == ["food", "travel"]

    shutil.rmtree(tmp_path / "model")
    write_rows(data, [row | {"intent": row["intent"].upper()} for row in rows])
    with mock.patch("hf_slu.cascade.recognisers.open_recogniser", side_effect=AssertionError):
        hf_slu.train_themes(data, tmp_path / "model", asr=tone_model, method="ngrams")
    assert intents(tmp_path / "model", ["melon", "oran"]) == ["FOOD", "TRAVEL"]


def test_themes_that_differ_only_in_accents_are_reported_once(tmp_path, caplog):
    texts = {"salé": ["more salt", "salt it", "some salt"], "sale": ["wash it", "a stain", "wash more"]}
    rows = [{"id": text, "text": text} for own in texts.values() for text in own]
    sheet = "".join(f"{text},{theme}\n" for theme, own in texts.items() for text in own)
    (tmp_path / "themes.csv").write_text(f"id,theme\n{sheet}", encoding="utf-8")
    data = write_rows(tmp_path / "calls.jsonl", rows)
    hf_slu.train_themes(data, tmp_path / "model", themes=tmp_path / "themes.csv", method="ngrams,words")
    assert caplog.text.count("differ only in accents") == 1
