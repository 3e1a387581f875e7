import gzip

import pytest
import torch
from safetensors.torch import load_file
from transformers import BertConfig, BertModel, BertTokenizer

import hf_slu
import trips
from hf_slu.tagger.encoder import TextEncoder
from hf_slu.tagger.sentences import Reading
from hf_slu.tagger.vectors import WordVectors
from tones import write_rows


def sentence(text):
    return Reading.of(text.split(), None).sentence


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    """A random BERT that reads letters, in a window of 22."""
    folder, letters = tmp_path_factory.mktemp("bert"), "abcdefghijklmnopqrstuvwxyz"
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)}).save_pretrained(folder)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1, "num_hidden_layers": 1}
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(pieces), max_position_embeddings=24, **sizes)).save_pretrained(folder)
    return folder


def test_networks_learn_three_levels_and_a_batch_changes_no_result(tmp_path):
    rows = trips.nested(12)
    hf_slu.train_tagger(write_rows(tmp_path / "d.jsonl", rows), tmp_path / "t", method="network", epochs=25)
    together = hf_slu.predict(tmp_path / "t", [*rows, {"text": ""}])
    assert [row["text"] for row in together] == [*(row["text"] for row in rows), ""]
    shortest = min(together[:-1], key=lambda row: len(row["text"]))
    (alone,) = hf_slu.predict(tmp_path / "t", {"text": shortest["text"]})
    assert alone["score"] == pytest.approx(shortest["score"], abs=2e-4)


@pytest.mark.parametrize("fine_tune", [False, True])
def test_the_folder_holds_its_encoder_and_reads_past_the_window(encoder, tmp_path, fine_tune):
    data = write_rows(tmp_path / "d.jsonl", trips.nested(6))
    hf_slu.train_tagger(data, tmp_path / "t", encoder=encoder, fine_tune=fine_tune, epochs=2)
    before, after = (load_file(f / "model.safetensors") for f in (encoder, tmp_path / "t" / "encoder"))
    assert any(not before[name].equal(after[name]) for name in before) == fine_tune
    assert not any(str(encoder).encode() in file.read_bytes() for file in tmp_path.glob("t/**/*.*"))
    text = "go to Pau " * 20 + "z" * 60
    assert hf_slu.predict(tmp_path / "t", {"text": text})[0]["transcript"] == text


def test_each_word_of_a_long_sentence_gets_its_own_vector(encoder):
    words = TextEncoder.load(encoder).requires_grad_(False)
    words.model.embeddings.position_embeddings.weight.zero_()
    words.model.encoder.layer[0].attention.output.dense.weight.zero_()  # No word now depends on another.
    texts = ["abc", "d", "efghi", "jk"] * 9
    (long,) = words([sentence(" ".join(texts))])
    torch.testing.assert_close(long, torch.cat(words([sentence(text) for text in texts])))


def test_pretrained_vectors_carry_over_to_words_that_training_never_saw(tmp_path):
    names = [f"w{n:02}" for n in range(44)]
    kinds = ["odd" if pow(3, n, 47) % 2 else "even" for n in range(44)]
    lines = (
        f"{name} {'1 -1' if kind == 'odd' else '-1 1'} " for name, kind in zip(names, kinds, strict=True)
    )
    (tmp_path / "v.vec").write_text("44 2\n" + "\n".join(lines))
    rows = [{"text": f"<{kind}> {name} </{kind}>"} for name, kind in zip(names, kinds, strict=True)]
    hf_slu.train_tagger(
        write_rows(tmp_path / "d.jsonl", rows[:32]), tmp_path / "t", vectors=tmp_path / "v.vec", epochs=25
    )
    (tmp_path / "v.vec").unlink()
    assert [row["text"] for row in hf_slu.predict(tmp_path / "t", rows[32:])] == [
        r["text"] for r in rows[32:]
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a 1 2\nb 1\n", "row 2 has 1 numbers, and should have 2"),
        (b"a 1 2\nb 1 nan\n", "see that of 'b'"),
        (b"a\nb\n", "row 1"),
        (b"1 2\na \xff\xfe\x80", "not UTF-8"),
        (b"z 1 2\n", "no word of the training text"),
    ],
)
def test_a_bad_file_of_vectors_is_named(tmp_path, content, message):
    (tmp_path / "v.txt").write_bytes(content)
    with pytest.raises(hf_slu.SLUError, match=message):
        WordVectors.read(tmp_path / "v.txt", {"a"})


def test_a_file_of_vectors_reads_alike_however_it_is_saved(tmp_path):
    (tmp_path / "clean.txt").write_bytes("été 1 2\nb 3 4\n".encode())
    (tmp_path / "other.gz").write_bytes(
        gzip.compress("\ufeff2 2\r\nE\u0301te\u0301\t1\t2 \r\n\r\nb 3.0 4e0".encode())
    )
    clean, other = (
        WordVectors.read(tmp_path / name, {"b"})([sentence("été b")]) for name in ("clean.txt", "other.gz")
    )
    assert clean[0].all()
    assert clean[0].equal(other[0])
