"""What a language model knows of each word: its probability, and which trigrams around it were seen."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from hf_slu.confidence.calibration import Numbers
from hf_slu.confidence.words.passage import Columns
from hf_slu.decoding.language_model import LanguageModel, closer_tokens, opener_token
from hf_slu.decoding.ngrams import NgramModel
from hf_slu.text.tagged import TaggedText

_LEAST_LOG_PROB = -20.0


def ngram_clues(
    tokens: Sequence[str], models: Sequence[NgramModel], places: Sequence[int] | None = None
) -> Columns:
    """Describe the tokens at `places`, or all of them, by the model that suits them best."""
    log_probs, is_seen = max((_read(tokens, model) for model in models), key=lambda read: read[0].sum())
    at = np.arange(len(tokens)) if places is None else np.array(places)
    return {
        "log_prob": log_probs[at],
        "next_log_prob": log_probs[at + 1],
        "unknown": np.array([tokens[place] not in models[0].numbers for place in at.tolist()]),
        "trigram_before": is_seen[at],
        "trigram_around": is_seen[at + 1],
        "trigram_after": is_seen[at + 2],
    }


def search_clues(text: TaggedText, model: LanguageModel) -> Columns:
    """Read a hypothesis as the search's n-grams do: with its markers, and one token for a class's words."""
    known, (of_label, of_word) = model.numbers, _class_tokens(model)
    written = [word if word in known else of_word.get(word, word) for word in text.words]
    before: list[list[str]] = [[] for _ in written]
    after: list[list[str]] = [[] for _ in written]
    for label, start, stop, _, _ in text.concepts:
        if label in of_label:
            written[start:stop] = [of_label[label]] * (stop - start)
        elif opener_token(label) in known:
            before[start].append(opener_token(label))
            after[stop - 1][:0] = [token for token in closer_tokens(label) if token in known][:1]
    tokens: list[str] = []
    places = []
    for word, token, openers, closers in zip(text.words, written, before, after, strict=True):
        tokens += openers
        if token == word or tokens[-1:] != [token]:
            tokens.append(token)
        places.append(len(tokens) - 1)
        tokens += closers
    return ngram_clues(tokens, model.ngrams, places)


@lru_cache(maxsize=2)
def _class_tokens(model: LanguageModel) -> tuple[dict[str, str], dict[str, str]]:
    """Give the token of each label that is a class, and of each word of the other classes."""
    classes = [each for each in model.classes if each.token in model.numbers]
    phrases = ((phrase, each.token) for each in classes if not each.label for phrase in each.counts)
    return (
        {each.label: each.token for each in classes if each.label},
        {word: token for phrase, token in phrases for word in phrase.split()},
    )


def _read(tokens: Sequence[str], model: NgramModel) -> tuple[Numbers, NDArray[np.bool_]]:
    """Give each token's log probability, and whether a trigram of the model ends on it."""
    log_probs, ngrams = model.read(tokens)
    # No trigram begins at the last word, so the one that ends the sentence stands in.
    ngrams = np.append(ngrams, ngrams[-1])
    is_seen = ngrams >= model.orders[:3][-1].start
    is_seen[0] = ngrams[0] >= model.orders[:2][-1].start  # Only the sentence's start comes before it.
    return np.maximum(log_probs, _LEAST_LOG_PROB), is_seen
