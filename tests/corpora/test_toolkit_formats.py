"""Kaldi, STM, SpeechBrain, NeMo, audiofolder and CoNLL."""

import unicodedata

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpus_fixtures import WRITERS
from corpus_fixtures.benchmarks import write_lines
from corpus_fixtures.sound import pitch, prepared_rows, write_recording, write_text
from corpus_fixtures.toolkits import FIRST, SECOND, write_kaldi, write_order
from hf_slu import SLUError
from hf_slu.corpora.nist import read_stm

SPOKEN = ["kaldi", "stm", "speechbrain", "nemo", "audiofolder"]
TEXT_SUFFIXES = ("", ".scp", ".stm", ".csv", ".json", ".txt")


def heard(output):
    return [(row["text"], pitch(row), row["duration"]) for row in prepared_rows(output).values()]


@pytest.mark.parametrize("name", SPOKEN)
def test_each_format_gives_the_same_utterances(source, convert, name):
    WRITERS[name](source)
    output, summaries = convert(name)
    assert heard(output) == [(FIRST, 500, 1), (SECOND, 800, 1)]
    assert summaries["train"].speakers == {"lina": 2}


@pytest.mark.parametrize("name", [*SPOKEN, "conll"])
@pytest.mark.parametrize(("encoding", "form"), [("utf-8-sig", "NFD"), ("cp1252", "NFC"), ("utf-16", "NFC")])
def test_files_saved_on_windows_or_macos_give_the_same_rows(source, convert, name, encoding, form):
    WRITERS[name](source)
    clean = prepared_rows(convert(name)[0])
    for path in source.rglob("*"):
        if path.is_file() and path.suffix in TEXT_SUFFIXES:
            text = unicodedata.normalize(form, path.read_text(encoding="utf-8"))
            write_text(path, text.replace("\n", "\r\n") + "\r\n\r\n", encoding)
    assert prepared_rows(convert(name)[0]) == clean


def test_a_kaldi_command_is_refused_by_name_and_not_run(source, convert, tmp_path):
    write_kaldi(source)
    write_text(source / "data/train/wav.scp", f"commande touch {tmp_path / 'ran'} | \n")
    with pytest.raises(SLUError, match=r"wav.scp, row 1: commande is a shell command.*touch"):
        convert("kaldi")
    assert not (tmp_path / "ran").exists()


def test_kaldi_without_segments_counts_what_does_not_pair(source, convert):
    write_order(source / "my clips/a.wav")
    write_text(source / "wav.scp", "a my clips/a.wav\nb gone/a.wav\nc my clips/a.wav\n")
    write_text(source / "text", "a oui\nb non\nd peut-être\n")
    output, summaries = convert("kaldi")
    assert [(row["id"], row["duration"]) for row in prepared_rows(output).values()] == [("a", 2)]
    reasons = ("audio file not found", "no transcript", "no recording or segment listed")
    assert summaries["train"].skipped == dict.fromkeys(reasons, 1)


@pytest.mark.parametrize(
    ("lines", "message"),
    [("u1 un <boisson> thé", "row 1: .*<boisson> is never closed"), ("u1 a\nu1 b", "row 2: .*already used")],
)
def test_a_bad_kaldi_text_names_its_row(source, convert, lines, message):
    write_text(write_kaldi(source) / "data/train/text", lines)
    with pytest.raises(SLUError, match=message):
        convert("kaldi")


def test_a_concept_called_unk_is_not_taken_for_a_noise(source, convert):
    write_text(write_kaldi(source) / "data/train/text", "u1 <noise> le <unk> zork </unk>\nu2 <unk> zork >")
    assert [text for text, *_ in heard(convert("kaldi")[0])] == ["le <unk> zork </unk>", "<unk> zork </unk>"]


@pytest.mark.parametrize("names", [("A", "B"), ("1", "2"), ("0", "1")])
def test_an_stm_segment_is_cut_from_its_channel_however_that_is_named(source, convert, names):
    write_recording(source / "call.wav", 1, [(0, 1, 400)], [(0, 1, 700)])
    lines = [
        f"call {names[0]} x 0 1 allô",
        f"call {names[1]} y 0 1 oui",
        "call 1 z 0 1 IGNORE_TIME_SEGMENT_IN_SCORING",
    ]
    write_text(source / "call.stm", "\n".join([*lines, "call 1 inter_segment_gap 0 1"]))
    output, summaries = convert("stm")
    assert heard(output) == [("allô", 400, 1), ("oui", 700, 1)]
    assert summaries["train"].skipped == {"marked as ignored": 1, "no words": 1}


@pytest.mark.parametrize("field", ["", "<o,f0,male> ", "<male> "])
@pytest.mark.parametrize("text", ["<town> pau </town> please", "<town>pau</town>", "<town> pau</town>"])
def test_a_concept_may_begin_an_stm_segment(tmp_path, field, text):
    (tmp_path / "a.stm").write_text(f"call A ana 0 2 {field}{text}\n")
    assert [segment.text for segment in read_stm(tmp_path / "a.stm")] == [text]


def test_speechbrain_times_may_be_in_samples(source, convert):
    write_order(source / "a.wav")
    write_text(
        source / "a.csv", "ID,duration,wav,start,stop,wrd\n1,1.0,a.wav,0,8000,un\n2,0.5,a.wav,8000,12000,deux"
    )
    assert heard(convert("speechbrain")[0]) == [("un", 500, 1), ("deux", 800, 0.5)]


def test_a_retyped_header_still_cuts_the_audio(source, convert):
    write_order(source / "a.wav")
    write_text(source / "a.csv", "Id;Duration;Wav;Start Seg;End-Seg;Wrd\n1;0,5;a.wav;1,5;2;deux")
    assert heard(convert("speechbrain")[0]) == [("deux", 800, 0.5)]


def test_a_rough_nemo_duration_loses_no_row(source, convert):
    write_order(source / "a.wav")
    write_lines(source / "a.json", {"audio_filepath": "a.wav", "duration": 3, "text": "oui"})
    assert prepared_rows(convert("nemo", source / "a.json")[0])["a.wav"]["duration"] == 2


def test_another_text_column_must_be_named(source, convert):
    write_order(source / "a.wav")
    pq.write_table(pa.table({"clip_file_name": ["a.wav"], "phrase": ["oui"]}), source / "metadata.parquet")
    with pytest.raises(SLUError, match=r"looked for a column named text or .*'phrase'; --text-column"):
        convert("audiofolder")
    assert prepared_rows(convert("audiofolder", text_column="phrase")[0])["a.wav"]["text"] == "oui"


def test_columns_that_are_not_kept_are_named(source, convert, caplog):
    caplog.set_level("INFO", "hf_slu")
    write_order(source / "a.wav")
    write_text(source / "metadata.csv", "file_name,label,age\na.wav,greet,40")
    row = prepared_rows(convert("audiofolder")[0])["a.wav"]
    assert (row["text"], row["intent"]) == (None, "greet")
    assert "not kept: 'age'" in caplog.text


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("I-x I-x O", "<x> a b </x> c"),
        ("B-x B-x I-y", "<x> a </x> <x> b </x> <y> c </y>"),
        ("O B-to-city I-to-city", "a <to-city> b c </to-city>"),
        ("B-x E-x S-x", "<x> a b </x> <x> c </x>"),
        ("B-x O I-x", "<x> a </x> b <x> c </x>"),
    ],
)
def test_conll_tags_of_each_scheme_give_their_concepts(source, convert, tags, expected):
    write_text(
        source / "a.conll", "# id = 1\n" + "\n".join(map("\t".join, zip("abc", tags.split(), strict=True)))
    )
    assert [row["text"] for row in prepared_rows(convert("conll")[0]).values()] == [expected]


def test_a_conll_line_with_no_tag_names_its_row(source, convert):
    write_text(source / "a.conll", "un O\nthé\n")
    with pytest.raises(SLUError, match=r"a.conll, row 2: expected a word, then a tag"):
        convert("conll")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["Train.txt", "dev.txt", "x/Test/1.txt"], {"train": 1, "validation": 1, "test": 1}),
        (["eng.train", "eng.testa", "eng.testb"], {"train": 1, "validation": 1, "test": 1}),
        (["train-1.txt", "train-2.txt", "test_a.txt", "test_b.txt"], {"train": 2, "test": 1, "test2": 1}),
        (["latest.txt", "device.txt", "test.txt"], {"train": 2, "test": 1}),
        (["train.txt", "everything.txt"], {"train": 1, "other": 1}),
    ],
)
def test_names_give_the_splits(source, convert, files, expected):
    for name in files:
        write_text(source / name, "oui O")
    assert {name: summary.utterances for name, summary in convert("conll")[1].items()} == expected
    assert list(convert("conll", split="Dev")[1]) == ["validation"]


def test_a_source_called_test_is_not_taken_for_training(source, convert):
    write_text(source / "test/a.conll", "oui O")
    assert list(convert("conll", source / "test")[1]) == ["test"]
