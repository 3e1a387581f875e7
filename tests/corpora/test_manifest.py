import csv
import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_slu import SLUError
from hf_slu.audio.reading import AudioSource
from hf_slu.corpora.manifest import growing_manifest, read_manifest, write_manifest
from hf_slu.corpora.tables import read_table
from hf_slu.corpora.text_files import read_text
from hf_slu.corpora.utterance import Utterance
from hf_slu.text.tagged import TaggedText

CSV = 'id,audio,start,end,channel,text,speaker\n7,calls/a.wav,0.5,2.125,1,"oui, <ville> Sète </ville>",Zoé\n'
SEMICOLONS = (
    "id;audio;start;end;channel;text;speaker\n7;calls/a.wav;0,5;2,125;1;oui, <ville> Sète </ville>;Zoé\n"
)
ROW = {"id": 7, "audio": "calls/a.wav", "start": 0.5, "end": 2.125, "channel": 1}
ROW |= {"text": "oui, <ville> Sète </ville>", "speaker": "Zoé"}
SAVED_AS = {
    "clean.csv": CSV.encode(),
    "excel.csv": ("sep=;\n" + SEMICOLONS).replace("\n", "\r\n").encode("cp1252"),
    "bom.CSV": CSV.encode("utf-8-sig"),
    "unicode.txt": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "old_mac.csv": CSV.replace("\n", "\r").encode(),
    "title.csv": f"Calls, by speaker\n;;;\n{SEMICOLONS};;;\n\n".encode(),
    "typed.csv": CSV.replace("id,audio", "ID , Audio").replace(',1,"', ', Right, "').encode(),
    "windows_path.csv": CSV.replace("calls/", "calls\\").encode(),
    "decomposed.csv": unicodedata.normalize("NFD", CSV).encode(),
    "pandas.csv": ("," + CSV.replace("\n7", "\n0,7")).encode(),
    "clean.jsonl": json.dumps(ROW, ensure_ascii=False).encode(),
    "notepad.jsonl": f"\r\n{json.dumps(ROW)}\r\n\r\n".replace('"text"', '"Text"').encode("utf-8-sig"),
    "pandas.jsonl": json.dumps(ROW | {"id": 7.0, "channel": 1.0, "intent": float("nan")}).encode(),
    "array.json": json.dumps([ROW], indent=2).encode(),
}


@pytest.fixture
def read(tmp_path):
    def read(*rows, **options):
        (tmp_path / "m.jsonl").write_text("\n".join(map(json.dumps, rows)))
        return read_manifest(tmp_path / "m.jsonl", **options)

    return read


@pytest.mark.parametrize("name", SAVED_AS)
def test_however_it_is_saved_a_manifest_reads_the_same(name, tmp_path):
    (tmp_path / name).write_bytes(SAVED_AS[name])
    audio = AudioSource(tmp_path / "calls/a.wav", 0.5, 2.125, 1)
    assert read_manifest(tmp_path / name) == [
        Utterance("7", audio, TaggedText.parse(ROW["text"]), speaker="Zoé")
    ]


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff"), max_size=30))
def test_valid_utf8_is_never_taken_for_another_encoding(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    path.write_bytes(text.encode())
    assert read_text(path) == text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("m.jsonl", '{"text": "a"}\n\n{"text": "<x> a"}', r"m\.jsonl, row 3: .*<x> is never closed"),
        ("m.jsonl", '{"text": "a"}\n{"text": "b', "row 2: not valid JSON"),
        ("m.jsonl", '{"text": "a"}\n"b"', "row 2: a row must be a JSON object"),
        pytest.param("m.jsonl", '{"text": ' + "[" * 100_000, "row 1: .*nested too deeply", id="deep"),
        ("m.jsonl", '{"text": ["a"]}', "row 1: `text` must be text"),
        ("m.jsonl", '{"audio": 3}', "row 1: audio must be a path"),
        ("m.jsonl", '{"text": "a \\ud800"}', "row 1: .*half of a character"),
        ("m.jsonl", '{"file": "a.wav"}', "row 1: the row has neither `audio` nor `text`"),
        ("m.jsonl", '{"text": "<x> a >", "concepts": [{}, {}]}', "2 entries, but `text` has 1 tags"),
        ("m.jsonl", '{"text": "<x> a >", "concepts": [{"label": "y"}]}', "'y' where `text` has <x>"),
        ("m.jsonl", '{"text": "<x> a >", "concepts": ["1"]}', "one object for each tag"),
        ("m.csv", "id,text\n1,a\n\n1,b", "row 4: duplicate id '1', first seen in .*row 2"),
        ("m.csv", "audio\na.wav\na.wav", "row 3: duplicate id 'a.wav'"),
        ("m.csv", 'Title\nid,text\n1,"a\nb"\n2,c, d', "row 4: more cells than the header's 2"),
        ("m.csv", 'id,text\n1,"a\n2,b', "row 2: check the double quotes"),
        ("m.csv", "id,text,Text\n1,a,b", "row 1: two columns are named 'text'"),
        ("m.csv", "a.wav,hello", "no header row that names any of: id, audio"),
        ("m.csv", "id,audio,end,text\n1,a.wav,2,a\nTotal,,2,", "row 3: the row has neither"),
        ("m.csv", "audio,start\na.wav,0:03", "row 2: `start` must be a number of seconds"),
        ("m.csv", "audio,start,end\na.wav,3,2", r"`end` \(2\) is before `start` \(3\)"),
        ("m.csv", "audio,channel\na.wav,-1", "`channel` must be left, right or a number from 0"),
        ("m.xlsx", "PK\3\4\0\0", "not a text file"),
    ],
)
def test_a_mistake_names_its_row_and_cause(name, content, message, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(SLUError, match=message):
        read_manifest(tmp_path / name)


def test_default_ids(read):
    parts = [{"start": 1, "end": 2.5}, {"start": 2.5}, {"channel": "left"}]
    rows = [{"audio": "./a.wav", "start": 1}, {"text": ""}, *({"audio": "b.wav", **part} for part in parts)]
    assert [row.id for row in read(*rows)] == ["./a.wav", "2", "b.wav[1-2.5]", "b.wav[2.5-]", "b.wav[0]"]


def test_values_reach_their_concepts_and_other_fields_are_kept(read):
    concepts = [{"value": 2, "score": 0.5}, None]
    (row,) = read({"text": "<n> two > <x> a >", "concepts": concepts, "language": "en", "Room": 4})
    assert [concept.value for concept in row.text.concepts] == ["2", None]
    assert (row.language, row.extra) == ("en", {"concepts": concepts, "Room": 4})


def test_hypotheses_are_repaired_and_text_or_audio_can_be_left_unread(read):
    assert str(read({"text": "<x> a"}, hypotheses=True)[0].text) == "<x> a </x>"
    (row,) = read({"audio": "a.wav", "text": ["<"], "concepts": 3}, read_text=False)
    assert (row.text, row.extra) == (None, {})
    assert read({"id": "a", "audio": "a.wav", "text": "b"}, read_audio=False) == [
        Utterance("a", text=TaggedText(("b",)))
    ]


def test_a_file_is_found_whether_or_not_its_accents_are_composed(read, tmp_path):
    (tmp_path / unicodedata.normalize("NFD", "été.wav")).touch()
    assert read({"audio": "été.wav"})[0].audio.file.exists()


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.tsv"])
def test_predictions_read_back_from_another_folder(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    extra = {"concepts": [{"value": "é"}], "words": [{"text": "a"}], "score": 0.25, "accepted": False}
    write_manifest(f"runs/{name}", iter([{"id": "=1", "audio": "in/a.wav", "text": "<x> a </x>", **extra}]))
    assert "../in/a.wav" in (tmp_path / "runs" / name).read_text()
    (row,) = read_manifest(tmp_path / "runs" / name)
    assert (row.id, row.audio.file.resolve(), row.extra) == ("=1", tmp_path.resolve() / "in/a.wav", extra)


@given(st.text("=+-@'\",;\n a", min_size=1, max_size=6).map(str.strip))
def test_a_csv_cell_is_never_a_formula_and_reads_back(tmp_path_factory, cell):
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    write_manifest(path, [{"id": "a", "note": cell}])
    with path.open(newline="") as file:
        assert not next(csv.DictReader(file))["note"].startswith(tuple("=+-@"))
    assert [row.fields for row in read_table(path, ["id"])] == [{"id": "a", "note": cell}]


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    write_manifest(tmp_path / "m.jsonl", [{"text": "a"}])
    with pytest.raises(ZeroDivisionError):
        write_manifest(tmp_path / "m.jsonl", ({"text": str(1 / n)} for n in (1, 0)))
    assert [path.read_text() for path in tmp_path.iterdir()] == ['{"text": "a"}\n']


def test_quotation_marks_can_be_plain_text(tmp_path):
    (tmp_path / "t.tsv").write_text('id\ttext\n1\t"so she said\n2\tb\n')
    assert [row.fields["text"] for row in read_table(tmp_path / "t.tsv", ["id"], quoted=False)] == [
        '"so she said',
        "b",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("title", ["# calls", "« calls »", "* calls", "% calls", "€", "Été"])
def test_the_first_character_has_no_bearing_on_the_encoding(tmp_path, title, encoding):
    (tmp_path / "calls.csv").write_text(f"{title}\nid,text\na,déjà réglé\n", encoding=encoding)
    assert [row.text.transcript for row in read_manifest(tmp_path / "calls.csv")] == ["déjà réglé"]


def test_a_growing_csv_file_takes_a_new_column(tmp_path):
    with growing_manifest(tmp_path / "out.csv", ["id"]) as add:
        add({"id": "a", "text": "x"})
        add({"speaker": "é", "id": "b", "text": "y"})
    assert [(row.id, row.speaker) for row in read_manifest(tmp_path / "out.csv")] == [("a", None), ("b", "é")]


@pytest.mark.parametrize("name", ["m.csv", "m.tsv"])
def test_a_table_begins_with_the_mark_by_which_excel_knows_utf8(tmp_path, name):
    write_manifest(tmp_path / name, [{"text": "à Nîmes"}])
    with growing_manifest(tmp_path / f"growing-{name}") as add:
        add({"text": "à Nîmes"})
    for path in tmp_path.iterdir():
        assert path.read_bytes() == '\ufefftext\r\n"à Nîmes"\r\n'.encode()
