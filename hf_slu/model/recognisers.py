"""A pretrained CTC recogniser as one of our networks: its encoder, no bLSTM layer, and its own head."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import regex
import torch
from torch import nn
from transformers import AutoModelForCTC, AutoTokenizer

from hf_slu.errors import SLUError
from hf_slu.files import PathLike
from hf_slu.model.configuration import SLUConfig
from hf_slu.model.loading import Encoder, SpeechModel, is_ours, opening
from hf_slu.model.network import SLUForCTC
from hf_slu.model.tokenization import BLANK, WORD_BOUNDARY, WORD_START, SLUTokenizer, is_marker

_SPECIAL = re.compile(r"<.+>|\[.+\]")
_NOT_A_LETTER = regex.compile(r"[^\p{L}\p{M}\p{N}']")


def load_recogniser(name: PathLike, language: str | None) -> SpeechModel:
    """Load any Transformers CTC model, or one of ours, so that it writes words and no marker."""
    if is_ours(name):
        return _without_markers(SpeechModel.load(name), language)
    with opening(name) as source:
        model, loading = AutoModelForCTC.from_pretrained(
            source, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
        )
        head_name, head = _head(model)
        if f"{head_name}.weight" in loading["missing_keys"]:
            raise SLUError("it has no trained CTC head; choose a model that was fine-tuned to transcribe")
        theirs = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        symbols = _symbols(theirs, len(head.weight), model.config.pad_token_id)
        encoder = Encoder.of(model.base_model, source)

    config = SLUConfig(
        encoder_config=encoder.front_end.encoder.config,
        encoder_stride=encoder.stride,
        sampling_rate=encoder.feature_extractor.sampling_rate,
        num_hidden_layers=0,
        vocab_size=len(symbols),
        pad_token_id=symbols.index(BLANK),
    )
    # Drawing random weights for a large encoder would take longer than all the rest.
    with torch.device("meta"):
        network = SLUForCTC(config)
    bias = torch.zeros(len(symbols)) if head.bias is None else head.bias
    network.head.load_state_dict({"weight": head.weight.flatten(1), "bias": bias}, assign=True)
    network.front_end = encoder.front_end
    return SpeechModel(
        network.eval(), SLUTokenizer(symbols=symbols, language=language), encoder.feature_extractor
    )


def _head(model: Any) -> tuple[str, Any]:
    for name, layer in model.named_children():
        if isinstance(layer, nn.Linear | nn.Conv1d):
            return name, layer
    raise SLUError(f"a {model.config.model_type} model has no CTC head of one layer")


def _symbols(tokenizer: Any, count: int, blank: int) -> list[str]:
    """Give lower-case letters in our notation. What is no letter stays, in brackets, and writes nothing."""
    tokens = {number: token for token, number in tokenizer.get_vocab().items()}
    boundaries = (getattr(tokenizer, "word_delimiter_token", None), WORD_BOUNDARY, " ")
    if missing := [number for number in range(count) if number not in tokens and number != blank]:
        raise SLUError(f"its head writes {count} symbols, and its tokenizer lacks {len(missing)} of them")
    symbols: dict[str, None] = {}
    for number in range(count):
        symbol = BLANK if number == blank else _symbol(tokens[number], boundaries)
        if symbol in symbols and symbol == WORD_BOUNDARY:
            symbol = WORD_START
        symbols[f"{symbol}[{number}]" if not symbol or symbol in symbols else symbol] = None
    if WORD_BOUNDARY not in symbols and not any(re.match(rf"{WORD_START}\w", symbol) for symbol in symbols):
        raise SLUError("its symbols mark no boundary between words")
    return list(symbols)


def _symbol(token: str, boundaries: Collection[str | None]) -> str:
    if token in boundaries:
        return WORD_BOUNDARY
    if _SPECIAL.fullmatch(token):
        return ""
    letters = _NOT_A_LETTER.sub("", token.lower().replace("’", "'"))
    return WORD_START + letters if token.startswith(WORD_START) or not letters else letters


def _without_markers(model: SpeechModel, language: str | None) -> SpeechModel:
    """Its markers still part words."""
    config = model.network.config
    if config.transform.star:
        raise SLUError("it was trained in star mode, so it does not write every word")
    symbols: Sequence[str] = [
        f"{WORD_START}[{number}]" if is_marker(symbol) else symbol
        for number, symbol in enumerate(model.tokenizer.symbols)
    ]
    config.parts, config.label_transform = (), None
    model.network.home, model.network.part_folders = None, {}
    tokenizer = SLUTokenizer(symbols=symbols, language=language or model.tokenizer.language)
    return SpeechModel(model.network, tokenizer, model.feature_extractor)
