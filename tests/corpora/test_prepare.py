"""What holds for every conversion: the stored format, the audio, the summary and the builders."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import av
import datasets
import numpy as np
import pyarrow.parquet as pq
import pytest
import soundfile

from corpus_fixtures import WRITERS
from corpus_fixtures.sound import decode, pitch, prepared_rows, write_recording, write_text
from corpus_fixtures.toolkits import FIRST
from folders import ROOT
from hf_slu import SLUError
from hf_slu.corpora import builders
from hf_slu.corpora.catalog import CORPORA
from hf_slu.corpora.data import load_split
from hf_slu.corpora.prepared import FORMAT_KEY
from hf_slu.workflows.prepare import prepare

SCRIPTS = ROOT / "dataset_scripts"
BUILDERS = {builder.CORPUS: builder for builder in builders.CorpusBuilder.__subclasses__()}


def write_stm(folder, *segments):
    write_text(
        folder / "a.stm", "\n".join(f"{file} mix x {start} {end} oui" for file, start, end in segments)
    )


@pytest.mark.parametrize("name", CORPORA)
def test_prepare_the_builder_and_the_training_loader_agree(source, convert, tmp_path, name):
    WRITERS[name](source)
    output, summaries = convert(name)
    builder = BUILDERS[name](source, cache_dir=str(tmp_path / "cache"))
    builder.download_and_prepare()
    built = builder.as_dataset()
    assert list(built) == list(summaries)
    for split, summary in summaries.items():
        rows = list(prepared_rows(output, split).values())
        assert built[split].to_list() == rows and len(rows) == summary.utterances > 0
        for utterance, row in zip(load_split(output, split), rows, strict=True):
            assert (utterance.text and str(utterance.text)) == row["text"]
            assert (utterance.audio and utterance.audio.read().duration) == row.get("duration")


def test_a_builder_notices_a_changed_source(source, tmp_path):
    for word in ("oui", "non"):
        write_text(source / "a.conll", f"{word} O")
        builder = builders.Conll(data_dir=source, cache_dir=str(tmp_path / "cache"))
        builder.download_and_prepare()
        assert builder.as_dataset()["train"][0]["text"] == word


def test_a_moved_corpus_opens_from_anywhere_without_its_source(source, convert, tmp_path, monkeypatch):
    WRITERS["media"](source)
    output, _ = convert("media")
    (tmp_path / "elsewhere").mkdir()
    moved = output.rename(tmp_path / "elsewhere/media")
    shutil.rmtree(source)
    monkeypatch.chdir(tmp_path / "elsewhere")
    dataset = datasets.load_dataset(str(moved), cache_dir=str(tmp_path / "cache"))
    assert dataset.num_rows == {"train": 4, "validation": 2, "test": 2, "test2": 4}
    assert pitch(dataset["test2"][0]) == 900
    assert pq.read_schema(moved / "data/train-00000.parquet").metadata[FORMAT_KEY.encode()] == b"1"


def test_load_dataset_sees_a_corpus_prepared_again(source, convert, tmp_path):
    for word in ("oui", "non"):
        write_text(source / "a.conll", f"{word} O")
        shutil.rmtree(tmp_path / "corpus", ignore_errors=True)
        folder = convert("conll")[0].rename(tmp_path / "corpus")
        assert (
            datasets.load_dataset(str(folder), cache_dir=str(tmp_path / "cache"))["train"][0]["text"] == word
        )


def test_samples_are_kept_exactly_at_the_recordings_rate(source, convert):
    samples = np.random.default_rng(0).integers(-32768, 32768, 44100, dtype=np.int16)
    samples[11025:11027] = -32768, 32767
    write_stm(source, ("a", 0.25, 0.5), ("a", 0.9, 1.05))
    soundfile.write(source / "a.wav", samples, 44100)
    (first, rate), (last, _) = (decode(row, "int16") for row in prepared_rows(convert("stm")[0]).values())
    assert rate == 44100
    assert np.array_equal(first, samples[11025:22050]) and np.array_equal(last, samples[39690:])


@pytest.mark.parametrize("subtype", ["FLOAT", "PCM_16"])
def test_channels_are_mixed_and_overloads_are_clipped(source, convert, subtype):
    write_stm(source, ("a", 0, 0.5), ("a", 0.5, 1))
    soundfile.write(source / "a.wav", np.repeat([[0.5, 0.0], [1.5, 1.5]], 4000, axis=0), 8000, subtype)
    assert [set(decode(row, "int16")[0]) for row in prepared_rows(convert("stm")[0]).values()] == [
        {8192},
        {32767},
    ]


@pytest.mark.parametrize("suffix", [".flac", ".ogg", ".opus", ".mp3", ".sph", ".m4a"])
def test_any_audio_format_is_cut_in_any_order(source, convert, suffix):
    write_stm(source, ("a", 2, 2.9), ("a", 0, 1), ("a", 1, 2))
    tones = [(0, 1, 400), (1, 2, 700), (2, 3, 1000)]
    if suffix == ".m4a":
        wav = write_recording(source.parent / "a.wav", 3, tones)
        with av.open(str(wav)) as original, av.open(str(source / "a.m4a"), "w") as copy:
            stream = copy.add_stream("aac", rate=8000, layout="mono")
            for frame in [*original.decode(audio=0), None]:
                copy.mux(stream.encode(frame))
    else:
        write_recording(source / f"A{suffix}", 3, tones)
    assert [pitch(row) for row in prepared_rows(convert("stm")[0]).values()] == [1000, 400, 700]


def test_each_recording_is_opened_once_and_any_workers_write_the_same(source, convert, monkeypatch):
    write_stm(source, *((name, step / 500, (step + 1) / 500) for step in range(260) for name in "abc"))
    for name in "abc":
        write_recording(source / f"{name}.wav", 1, [(0, 1, 500)])
    opened = []

    class Watched(soundfile.SoundFile):
        def __init__(self, file, *args, **options):
            opened.extend([Path(os.fsdecode(file)).name] if isinstance(file, bytes | Path) else [])
            super().__init__(file, *args, **options)

    monkeypatch.setattr(soundfile, "SoundFile", Watched)
    one, _ = convert("stm", workers=1)
    assert opened == ["a.wav", "b.wav", "c.wav"]
    three, _ = convert("stm", workers=3)
    shards = [path.relative_to(one) for path in sorted(one.glob("data/*"))]
    assert [pq.read_metadata(one / shard).num_row_groups for shard in shards] == [6, 3]
    assert all((one / shard).read_bytes() == (three / shard).read_bytes() for shard in shards)


def test_missing_and_damaged_audio_is_named_and_costs_only_its_own_rows(source, convert):
    write_stm(source, *((name, 0, 2) for name in ("good", "gone", "noise", "cut")))
    write_recording(source / "good.wav", 2, [(0, 2, 500)])
    write_text(source / "noise.wav", "not audio")
    cut = write_recording(source / "cut.flac", 2, [(0, 2, 500)])
    cut.write_bytes(cut.read_bytes()[:3000])
    output, summaries = convert("stm")
    assert list(prepared_rows(output)) == ["good_0001"]
    assert summaries["train"].skipped == {"unreadable audio": 2, "audio file not found": 1}
    notes = [json.loads(line) for line in (output / "notes.jsonl").read_text().splitlines()]
    assert [re.search(r"row (\d): .*?([\w.]+)$", note["origin"]).groups() for note in notes] == [
        ("2", "gone"),
        ("3", "noise.wav"),
        ("4", "cut.flac"),
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only Unicode names")
def test_latin1_names_from_an_old_disc(source, convert):
    WRITERS["decoda"](source / "disc")
    disc = (source / "disc").rename(source / os.fsdecode(b"donn\xe9es"))
    assert convert("decoda")[1]["train"].utterances == 8
    for suffix in (".trs", ".wav"):
        (disc / f"appel_1{suffix}").rename(disc / f"{disc.name}{suffix}")
    with pytest.raises(SLUError, match="not valid Unicode"):
        convert("decoda")


def test_a_corpus_with_nothing_usable_fails_and_leaves_no_output(source, convert, tmp_path):
    write_stm(source, ("a", 0, 1))
    with pytest.raises(SLUError, match=r"audio file not found \(1, first at .*row 1: a\).*--audio"):
        convert("stm")
    write_text(source / "a.wav", "not audio")
    with pytest.raises(SLUError, match="unreadable audio"):
        convert("stm")
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize("name", CORPORA)
def test_an_unexpected_layout_says_what_was_looked_for(source, convert, name):
    write_text(source / "notes.pdf", "")
    with pytest.raises(SLUError, match=r"looked at every depth for \S*\.\w+"):
        convert(name)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("kladi", {}, "did you mean 'kaldi'"),
        ("kaldi", {"text_column": "x"}, "--text-column does not apply to kaldi"),
        ("kaldi", {"split": "../up"}, "cannot name a split"),
        ("kaldi", {"audio": "no/such/folder"}, "does not exist"),
        ("kaldi", {"workers": 0}, "at least 1"),
    ],
)
def test_a_mistaken_option_is_named(source, convert, name, options, message):
    WRITERS["kaldi"](source)
    with pytest.raises(SLUError, match=message):
        convert(name, **options)


def test_an_output_with_content_is_left_alone(source, convert, tmp_path):
    WRITERS["conll"](source)
    kept = write_text(tmp_path / "prepared0/mine.txt", "mine")
    with pytest.raises(SLUError, match="already exists"):
        convert("conll")
    assert list(kept.parent.iterdir()) == [kept]


def test_a_dataset_script_runs_the_command(source, tmp_path):
    WRITERS["kaldi"](source)
    command = [sys.executable, SCRIPTS / "kaldi/convert.py", source, tmp_path / "out", "--language", "fr"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout) == {
        "split": "train",
        "hours": round(2 / 3600, 4),
        "utterances": 2,
        "speakers": 1,
        "labels": 1,
        "concepts": 1,
        "intents": 0,
        "skipped": {},
        "repaired": {},
    }
    row = prepared_rows(tmp_path / "out")["u1"]
    assert (row["text"], row["language"]) == (FIRST, "fr")


@pytest.mark.parametrize("name", CORPORA)
def test_each_corpus_has_its_script_and_card(name):
    assert f'"prepare", "{name}"' in (SCRIPTS / name / "convert.py").read_text()
    assert f"hf-slu prepare {name} " in (SCRIPTS / name / "README.md").read_text(encoding="utf-8")


def test_a_channel_of_opposite_polarity_does_not_cancel_the_other(source, tmp_path):
    sound = np.random.default_rng(0).integers(-9000, 9000, 8000, np.int16)
    write_text(source / "train.json", json.dumps({"audio_filepath": "a.wav", "text": "yes"}))
    soundfile.write(source / "a.wav", np.stack([sound, -sound], 1), 8000)
    prepare("nemo", source, tmp_path / "made")
    (row,) = load_split(tmp_path / "made", "train")
    assert np.array_equal(row.audio.read().samples[0] * 2**15, sound)
