import gzip

import numpy as np
import pytest
import torch
import transformers as hf
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from hf_slu import SLUError
from hf_slu.confidence.words import embeddings
from hf_slu.confidence.words.embeddings import embed
from hf_slu.confidence.words.vectors import WordVectors

GLOVE = "thé 0.5 -1\nMoss 2 0.25\nmoss 9 9\n. . . 3 4\n"
EXPECTED = [[0.5, -1], [2, 0.25], [0, 0]]


def vectors_in(source, words=("thé", "moss", "fern"), text=()):
    vectors = embed(str(source), words, text)
    return vectors.matrix[vectors.rows(words)]


@pytest.mark.parametrize(
    "content",
    [
        GLOVE,
        f"4 2\n{GLOVE}",
        f"\ufeff4 2\r\n\r\n{GLOVE}",
        GLOVE.replace(" ", "\t"),
        GLOVE.replace("é", "e\u0301"),
    ],
    ids=["glove", "word2vec", "windows", "tabs", "decomposed"],
)
def test_text_files_as_they_are_found(content, tmp_path):
    (tmp_path / "a.txt").write_bytes(content.encode())
    (tmp_path / "a.vec.gz").write_bytes(gzip.compress(content.encode()))
    assert vectors_in(tmp_path / "a.txt").tolist() == vectors_in(tmp_path / "a.vec.gz").tolist() == EXPECTED


def test_a_binary_word2vec_file(tmp_path):
    entries = (
        f"{word} ".encode() + np.float32(row).tobytes()
        for word, row in zip(["thé", "Moss"], EXPECTED, strict=False)
    )
    (file := tmp_path / "a.bin").write_bytes(b"2 2\n" + b"\n".join(entries))
    assert vectors_in(file).tolist() == EXPECTED
    file.write_bytes(file.read_bytes()[:-3])
    with pytest.raises(SLUError, match=r"a\.bin: not a whole file"):
        vectors_in(file)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no word vector"),
        (b"moss 1 2\nfern 1\n", "row 2 has 1 numbers"),
        (b"moss 1 2\nfern 1 2 3\n", "row 2 has 3 numbers"),
        (b"moss 1 nan\n", "a word and its numbers"),
        (b"moss,1,2\n", "row 1 has 0 numbers"),
        (b"oak 1 2\n", "none of the recognised words"),
        (b"\xff\xfe\x00", "UTF-8"),
        (None, "No such file"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(content, message, tmp_path):
    if content is not None:
        (tmp_path / "a.txt").write_bytes(content)
    with pytest.raises(SLUError, match=rf"a\.txt: .*{message}"):
        vectors_in(tmp_path / "a.txt")


@pytest.mark.parametrize("source", ["cbow", "skipgram"])
def test_trained_vectors_bring_words_of_one_context_together(source, monkeypatch):
    monkeypatch.setattr(embeddings, "_WORDS_TO_READ", 60_000)
    text = [["water", "the", plant, "daily"] for plant in ("moss", "fern")] + [["drive", "a", "van", "home"]]
    moss, fern, van = vectors_in(source, ["moss", "fern", "van"], text * 100)
    assert np.linalg.norm(moss - fern) < np.linalg.norm(moss - van) / 2


def test_an_encoders_vector_does_not_depend_on_the_words_beside_it(tmp_path):
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "moss", "fern", "##y"]
    hf.BertTokenizer(vocab={token: n for n, token in enumerate(tokens)}).save_pretrained(tmp_path)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    (bert := hf.BertModel(hf.BertConfig(vocab_size=8, **sizes)).eval()).save_pretrained(tmp_path)
    alone = bert(torch.tensor([[2, 5, 3]])).last_hidden_state[0].mean(0).detach()
    assert vectors_in(tmp_path, ["moss", "fernyy"])[0] == pytest.approx(alone.numpy(), abs=1e-5)


@pytest.fixture(scope="module")
def two_views():
    """Two embeddings, of very different scales, of the same four hidden traits of 200 words."""
    rng = np.random.default_rng(0)
    traits, words = rng.normal(size=(200, 4)), list(map(str, range(200)))
    views = [size * (traits @ rng.normal(size=(4, 6)) + 0.1 * rng.normal(size=(200, 6))) for size in (1, 500)]
    return traits, [WordVectors.of(words, view) for view in views]


@pytest.mark.parametrize(
    ("fusion", "size"), [("concatenation", 12), ("pca", 8), ("autoencoder", 8), ("denoising", 8)]
)
def test_fusion_keeps_what_the_embeddings_know(fusion, size, two_views):
    traits, views = two_views
    fused = WordVectors.fused(views, fusion).matrix[:-1]
    unexplained = np.linalg.lstsq(fused, traits - traits.mean(0))[1] / len(traits)
    assert fused.shape == (200, size)
    assert unexplained.max() < 0.1


def test_pca_is_that_of_the_correlation_matrix(two_views):
    expected = PCA(4).fit_transform(
        scale(np.hstack([view.matrix[:-1] for view in two_views[1]], dtype=float))
    )
    fused = WordVectors.fused(two_views[1], "pca").matrix[:-1, :4]
    assert np.abs(np.corrcoef(fused.T, expected.T).diagonal(4)) == pytest.approx(1, abs=1e-3)
