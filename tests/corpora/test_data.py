import io
import pickle

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import soundfile

from hf_slu import SLUError
from hf_slu.corpora.data import cut_validation, load_split, load_training_data, split_names
from hf_slu.corpora.manifest import write_manifest
from hf_slu.corpora.prepared import FORMAT_KEY, FORMAT_VERSION, shard_name
from hf_slu.corpora.utterance import Utterance


def ids(utterances):
    return [utterance.id for utterance in utterances]


def lengths(utterances):
    return [utterance.audio.read().samples.shape[1] for utterance in utterances]


def clip(length):
    wav = io.BytesIO()
    soundfile.write(wav, np.zeros(length), 8_000, format="WAV")
    return {"bytes": wav.getvalue(), "path": None}


def write_shard(folder, split, number, sizes, version=FORMAT_VERSION):
    rows = [
        {
            "id": f"u{size}",
            "audio": clip(size) if size else None,
            "text": "<n> two >",
            "concepts": [{"value": "2"}],
        }
        for size in sizes
    ]
    path = folder / shard_name(split, number)
    path.parent.mkdir(parents=True, exist_ok=True)
    table = pa.Table.from_pylist(rows).replace_schema_metadata({FORMAT_KEY: str(version)})
    pq.write_table(table, path, row_group_size=2)
    return path


def test_a_folder_of_manifests(tmp_path):
    for name in ("Train.csv", "dev.jsonl", "test.tsv", "notes.csv"):
        write_manifest(tmp_path / name, [{"id": name, "text": "a"}])
    assert [ids(split) for split in load_training_data(tmp_path)] == [["Train.csv"], ["dev.jsonl"]]
    assert (
        ids(load_split(str(tmp_path), "test"))
        == ids(load_split(tmp_path / "test.tsv", "train"))
        == ["test.tsv"]
    )
    assert sorted(split_names(tmp_path)) == ["test", "train", "validation"]


def test_a_missing_empty_or_doubled_split_is_named(tmp_path):
    with pytest.raises(SLUError, match=r"no train split; looked for train\.jsonl"):
        load_training_data(tmp_path)
    with pytest.raises(SLUError, match="no such file or folder"):
        load_training_data(tmp_path / "absent")
    (tmp_path / "train.jsonl").touch()
    with pytest.raises(SLUError, match="the training split has no row"):
        load_training_data(tmp_path)
    with pytest.raises(SLUError, match="no test split; it has train"):
        load_split(tmp_path, "test")
    (tmp_path / "train.csv").touch()
    with pytest.raises(SLUError, match="name the same split"):
        load_training_data(tmp_path)


def test_a_moved_prepared_corpus_leaves_its_audio_on_disk(tmp_path, monkeypatch):
    sizes = [50_000, 50_001, 50_002, 50_003, 50_004]
    write_shard(tmp_path / "made", "train", 0, sizes[:3])
    write_shard(tmp_path / "made", "train", 1, [*sizes[3:], 0])
    (tmp_path / "made").rename(tmp_path / "moved")
    monkeypatch.chdir(tmp_path)
    pickled = pickle.dumps(load_split("moved", "train"))
    monkeypatch.chdir(tmp_path / "moved")
    *spoken, text_only = pickle.loads(pickled)
    assert len(pickled) < 10_000
    assert lengths(spoken[::-1]) == sizes[::-1]
    assert (text_only.audio, text_only.text.concepts[0].value) == (None, "2")


def test_a_newer_or_damaged_corpus_is_refused(tmp_path):
    shard = write_shard(tmp_path, "train", 0, [10], version=FORMAT_VERSION + 1)
    with pytest.raises(SLUError, match=f"train-00000.parquet: prepared in format {FORMAT_VERSION + 1}"):
        load_split(tmp_path, "train")
    shard.write_bytes(shard.read_bytes()[:-20])
    with pytest.raises(SLUError, match="cannot be read as Parquet"):
        load_split(tmp_path, "train")


def test_datasets_in_memory(tmp_path):
    from datasets import Audio, ClassLabel, Dataset, DatasetDict, Features, Value

    (tmp_path / "a.wav").write_bytes(clip(30)["bytes"])
    cells = [clip(10), clip(20), {"bytes": None, "path": str(tmp_path / "a.wav")}]
    features = Features(
        {"audio": Audio(), "text": Value("string"), "intent": ClassLabel(names=["no", "yes"])}
    )
    table = pa.table({"audio": cells, "text": ["a", "b", "c"], "intent": [0, 1, -1]}, features.arrow_schema)
    arrays = Dataset.from_list([{"audio": {"array": [0.5] * 40, "sampling_rate": 8_000}}])
    train, validation = load_training_data(DatasetDict(train=Dataset(table).select([2, 1, 0]), dev=arrays))
    assert lengths(train + validation) == [30, 20, 10, 40]
    assert [(row.text.transcript, row.intent) for row in train] == [("c", None), ("b", "yes"), ("a", "no")]


def test_a_hub_id_goes_to_datasets_and_a_mistyped_file_does_not(tmp_path, monkeypatch):
    import datasets

    hub = {"someone/calls": {"test": datasets.Dataset.from_dict({"id": ["a"], "text": ["b"]})}}
    monkeypatch.setattr(datasets, "load_dataset", hub.__getitem__)
    monkeypatch.chdir(tmp_path)
    assert ids(load_split("someone/calls", "test")) == ["a"]
    with pytest.raises(SLUError, match="not loaded from the Hub"):
        load_split("someone/else", "test")
    with pytest.raises(SLUError, match=r"no such file or folder$"):
        load_split("calls/test.jsonl", "test")


@pytest.mark.parametrize(
    ("rows_of_each_speaker", "held_out", "by_speaker"),
    [([5] * 20, 10, True), ([30] * 3, 30, True), ([90, 10], 10, True), ([1, 1], 1, True),
     ([50, 50], 10, False), ([100], 10, False), ([3], 1, False), ([199, 1], 20, False),
     ([25_000], 2_000, False)],
)  # fmt: skip
def test_validation_is_cut_by_speaker_where_that_leaves_enough(rows_of_each_speaker, held_out, by_speaker):
    rows = [
        Utterance(f"{s}-{n}", speaker=f"s{s}")
        for s, size in enumerate(rows_of_each_speaker)
        for n in range(size)
    ]
    train, validation = cut_validation(rows)
    assert len(validation) == held_out
    assert sorted(ids(train + validation)) == sorted(ids(rows))
    assert {row.speaker for row in train}.isdisjoint(row.speaker for row in validation) == by_speaker
    assert cut_validation(rows[::-1])[1] == validation[::-1]


def test_a_lone_manifest_needs_two_rows(tmp_path):
    write_manifest(tmp_path / "calls.jsonl", [{"text": "a"}] * 20)
    assert [len(split) for split in load_training_data(tmp_path / "calls.jsonl")] == [18, 2]
    write_manifest(tmp_path / "calls.jsonl", [{"text": "a"}])
    with pytest.raises(SLUError, match="at least two"):
        load_training_data(tmp_path / "calls.jsonl")


def test_two_splits_of_a_dataset_under_one_usual_name_are_refused():
    from datasets import Dataset, DatasetDict

    rows = Dataset.from_dict({"text": ["a tea"]})
    with pytest.raises(SLUError, match="name the validation split"):
        load_split(DatasetDict(validation=rows, dev=rows), "validation")
