"""SLURP, SLUE-VoxPopuli and MASSIVE."""

import csv
import gzip
import json

import pytest

from corpus_fixtures.benchmarks import write_massive, write_slue, write_slurp
from corpus_fixtures.sound import pitch, prepared_rows
from hf_slu import SLUError
from hf_slu.text.tagged import TaggedText

SLURP_TEXT = "cancel <person> quillon 's </person> alarm on <date> friday </date>"
SLUE_TEXT = "<GPE> tournelac </GPE> 's mayor spoke on <DATE> monday </DATE> , and it 's over."


def test_slurp_has_a_row_for_each_recording(source, convert):
    write_slurp(source)
    output, summaries = convert("slurp", source / "dataset", audio=source / "audio")
    assert list(summaries) == ["train", "validation", "test", "train_synthetic"]
    rows = prepared_rows(output, "validation")
    assert list(rows) == ["audio-2.flac", "audio-2-headset.flac"]
    assert {(row["text"], row["intent"], pitch(row)) for row in rows.values()} == {
        (SLURP_TEXT, "alarm_remove", 600)
    }


def test_slurp_without_its_audio_is_text(source, convert, caplog):
    write_slurp(source, audio=False)
    row = prepared_rows(convert("slurp")[0], "test")["73"]
    assert row["text"] == SLURP_TEXT and "audio" not in row
    assert "the rows are text alone" in caplog.text


@pytest.mark.public_data
def test_real_slurp_keeps_every_sentence_and_filler(public_data, convert):
    output, summaries = convert("slurp", public_data / "slurp")
    assert {name: each.utterances for name, each in summaries.items()} == {"validation": 2033, "test": 2974}
    rows = prepared_rows(output, "test")
    for gold in map(
        json.loads, gzip.decompress((public_data / "slurp/test.jsonl.gz").read_bytes()).splitlines()
    ):
        words = [token["surface"].lower() for token in gold["tokens"]]
        fillers = [(each["type"], " ".join(words[at] for at in each["span"])) for each in gold["entities"]]
        text = TaggedText.parse(rows[str(gold["slurp_id"])]["text"])
        assert sorted((concept.label, text.words_of(concept)) for concept in text.concepts) == sorted(fillers)


def test_slue_offsets_and_its_blind_test(source, convert):
    write_slue(source)
    output, _ = convert("slue")
    assert [row["text"] for row in prepared_rows(output).values()] == [SLUE_TEXT, "thanks."]
    blind = prepared_rows(output, "test")["blind-10:00_1"]
    assert (blind["text"], blind["speaker"], pitch(blind)) == (None, "883", 600)


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_slue_saved_again_by_a_spreadsheet_gives_the_same_text(source, convert, quoting):
    table = write_slue(source) / "slue-voxpopuli_fine-tune.tsv"
    rows = [line.split("\t") for line in table.read_text().splitlines()]
    with table.open("w", newline="") as file:
        csv.writer(file, quoting=quoting).writerows(rows)
    assert [row["text"] for row in prepared_rows(convert("slue")[0]).values()] == [SLUE_TEXT, "thanks."]


@pytest.mark.parametrize("cell", ["[['GPE', 0, 900]]", "[['GPE', 0]]", "len('GPE')", "[[3, 0, 9]]"])
def test_a_bad_slue_cell_names_its_row(source, convert, cell):
    table = write_slue(source) / "slue-voxpopuli_dev.tsv"
    table.write_text(table.read_text().replace("[['GPE', 0, 9], ['DATE', 27, 6]]", cell))
    with pytest.raises(SLUError, match=r"dev.tsv, row 2: "):
        convert("slue")


@pytest.mark.parametrize("language", ["fr", "fr-FR", "fr_fr"])
def test_one_language_of_massive_is_chosen_by_any_of_its_codes(source, convert, language):
    write_massive(source)
    assert prepared_rows(convert("massive", language=language)[0], "validation") == {
        "1": {
            "id": "1",
            "text": "réveille-moi à l' <time> aube </time> <date> jeudi prochain </date>",
            "concepts": [{"value": None}, {"value": None}],
            "intent": "alarm_set",
            "speaker": None,
            "language": "fr",
        }
    }


def test_all_of_massive_has_the_locale_in_its_ids(source, convert):
    write_massive(source)
    rows = prepared_rows(convert("massive")[0], "test")
    assert list(rows) == ["fr-FR/2", "it-IT/2"]
    assert (rows["it-IT/2"]["text"], rows["it-IT/2"]["language"]) == (
        "svegliami alle <time> 6:45 </time>",
        "it",
    )
