import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from hf_slu import SLUError, SLUTokenizer
from tagged_strategies import well_formed

TEXT = "a <size> small </size> <drink> <milk> café </milk> coffee </drink> i'd like"
tokenizer = SLUTokenizer.from_texts([TEXT])


@given(well_formed(st.text("acdefil", min_size=1, max_size=4), ["size", "drink"], max_leaves=8))
def test_text_survives_encoding_and_decoding(text):
    assert tokenizer.decode(tokenizer(text).input_ids) == text


def test_double_letters_survive_in_a_padded_batch():
    texts = ["coffee", "a small coffee"]
    assert tokenizer.batch_decode(tokenizer(texts, padding=True).input_ids) == texts


@pytest.mark.parametrize(
    ("frames", "text"),
    [
        ("l [blank] l", "ll"),
        ("[blank] a a | | l l [blank] l [blank]", "a ll"),
        ("a [blank] <size> <size> s s > > a", "a <size> s </size> a"),
    ],
)
def test_repeats_merge_in_frames_and_markers_are_not_special(frames, text):
    assert tokenizer.decode(tokenizer.convert_tokens_to_ids(frames.split()), skip_special_tokens=True) == text


def test_a_marker_is_one_token_also_after_saving(tmp_path):
    tokenizer.save_pretrained(tmp_path)
    loaded = AutoTokenizer.from_pretrained(tmp_path)
    assert loaded.tokenize("a<size>s</size><drink>c d>") == [
        "a",
        "<size>",
        "s",
        ">",
        "<drink>",
        "c",
        "|",
        "d",
        ">",
    ]
    assert loaded(TEXT).input_ids == tokenizer(TEXT).input_ids
    assert len(loaded) == loaded.vocab_size
    assert loaded.pad_token_id == 0


def test_a_marker_alone_is_encoded_and_decoded():
    (marker,) = tokenizer("<size>").input_ids
    assert tokenizer.decode([marker]) == "<size>"


def test_case_accents_and_apostrophes_are_normalised():
    assert tokenizer.decode(tokenizer("CAFE\u0301, I’d like").input_ids) == "café i'd like"


@pytest.mark.parametrize(("text", "missing"), [("cafè", "è"), ("<roast> a </roast>", "<roast>")])
def test_an_unknown_symbol_is_reported(text, missing):
    with pytest.raises(SLUError, match=missing):
        tokenizer(text)
