"""pyctcdecode with kenlm, which `make kenlm` installs."""

from pathlib import Path
from unittest import mock

from hf_slu.decoding.arpa import read_arpa
from hf_slu.decoding.kenlm_search import KenLMSearch
from hf_slu.model.loading import SpeechModel


def pyctcdecode_search(arpa: Path, model: SpeechModel) -> KenLMSearch:
    """`KenLMSearch` looks for the vocabulary at the end of a binary file, and an ARPA file has none there."""
    vocabulary = read_arpa(arpa).vocabulary
    with mock.patch("hf_slu.decoding.kenlm_search.kenlm_vocabulary", return_value=vocabulary):
        return KenLMSearch(arpa, model.tokenizer, model.network.config.max_depth)
