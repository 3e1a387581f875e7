"""What a language model knows of each word: its probability, and which trigrams around it were seen."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from hf_slu.confidence.calibration import Numbers
from hf_slu.confidence.words.passage import Columns
from hf_slu.decoding.compiled import entry_point
from hf_slu.decoding.language_model import LanguageModel, closer_tokens, opener_token
from hf_slu.decoding.ngrams import END, UNKNOWN, NgramModel, Records, follow
from hf_slu.text.tagged import TaggedText

_LEAST_LOG_PROB = -20.0


def ngram_clues(
    tokens: Sequence[str], models: Sequence[NgramModel], places: Sequence[int] | None = None
) -> Columns:
    """Describe the tokens at `places`, or all of them, by the model that suits them best."""
    numbers = models[0].numbers
    ids = np.array([numbers.get(token, numbers[UNKNOWN]) for token in (*tokens, END)])
    log_probs, is_seen = max((_read(ids, model) for model in models), key=lambda read: read[0].sum())
    at = np.arange(len(tokens)) if places is None else np.array(places)
    return {
        "log_prob": log_probs[at],
        "next_log_prob": log_probs[at + 1],
        "unknown": ids[at] == numbers[UNKNOWN],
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


def _read(ids: NDArray[np.int64], model: NgramModel) -> tuple[Numbers, NDArray[np.bool_]]:
    """Give each token's log probability, and whether a trigram of the model ends on it."""
    log_probs, ngrams = np.empty(len(ids)), np.empty(len(ids) + 1, np.int64)
    _walk(model.states, model.first_context, ids, log_probs, ngrams)
    ngrams[-1] = ngrams[
        -2
    ]  # No trigram begins at the last word, so the one that ends the sentence stands in.
    is_seen = ngrams >= model.orders[:3][-1].start
    is_seen[0] = ngrams[0] >= model.orders[:2][-1].start  # Only the sentence's start comes before it.
    return np.maximum(log_probs, _LEAST_LOG_PROB), is_seen


@entry_point
def _walk(
    states: Records, context: int, ids: NDArray[np.int64], log_probs: Numbers, ngrams: NDArray[np.int64]
) -> None:
    for position, word in enumerate(ids):
        ngrams[position], log_probs[position] = follow(states, context, word)
        context = states[ngrams[position]].next_context
