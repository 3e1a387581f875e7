"""Frame scores written by hand, so that a test says exactly what the network heard."""

import re
import string

import numpy as np

from hf_slu import SLUTokenizer
from hf_slu.decoding.learning import Material
from hf_slu.decoding.search import BeamSearch
from hf_slu.model.tokenization import BLANK
from hf_slu.text.tagged import TaggedText

FRAME_SECONDS = 0.02
LETTERS = [BLANK, "|", *string.ascii_lowercase, "'", "é"]


def tokenizer_with(*labels, language="en"):
    markers = [">", *(f"<{label}>" for label in labels)] if labels else []
    return SLUTokenizer(symbols=[*LETTERS, *markers], language=language)


def heard(text, tokenizer, floor=-14.0):
    """Give two frames a symbol. `{d:t}` is a "d" that may be a "t", and `{d:}` one that may be nothing."""
    doubts = iter(re.findall(r"\{.:(.?)\}", text))
    ids, frames = tokenizer.get_vocab(), [{BLANK: 0.0}]
    marked = re.sub(r"\{(.):.?\}", r"\1?", text)
    for token in re.findall(r"<\S+>|>|\S\??|(?<!>) (?![<>])", marked):
        if token.endswith("?"):
            frames.append({token[0]: np.log(0.7), next(doubts) or BLANK: np.log(0.3)})
        else:
            frames.append({token.replace(" ", "|"): 0.0})
        frames.append({BLANK: 0.0})
    scores = np.full((len(frames), len(ids)), floor, np.float32)
    for row, frame in zip(scores, frames, strict=True):
        row[[ids[symbol] for symbol in frame]] = list(frame.values())
    return scores


def material(sentences, tokenizer, **options):
    texts = [(None, TaggedText.parse(sentence)) for sentence in sentences]
    return Material.from_texts(texts, tokenizer.labels, tokenizer.language, **options)


def search_for(model, tokenizer, max_depth=3):
    return BeamSearch(model, tokenizer, max_depth, FRAME_SECONDS)
