"""`calibrate`: fit a model's confidence, and its decision to accept or reject, on tagged recordings."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from hf_slu.confidence.assessment import Confidence, Settings
from hf_slu.confidence.words import WordConfidence, WordSettings
from hf_slu.corpora.data import Data, load_held_out, load_split, split_names
from hf_slu.files import PathLike
from hf_slu.workflows.fitting.confidence import costs_of, fit_confidence
from hf_slu.workflows.fitting.revising import check_writable, revising


def calibrate(
    model: PathLike,
    data: Data,
    output: PathLike | None = None,
    *,
    false_accept: float | None = None,
    false_reject: float | None = None,
    decision: str = "auto",
    concepts: str = "auto",
    layer: int | None = None,
    words: str = "auto",
    embeddings: Sequence[str] = (),
    fusion: str = "concatenation",
    prosody: str = "timing",
) -> dict[str, Any]:
    """Replace the confidence of `model`, or of a copy in `output`, and describe the new one.

    Args:
        data: Recordings that the network was not trained on: a manifest, or data with a validation split.
        false_accept, false_reject: What it costs to accept a wrong result, and to reject a right one.
            By default, the model's earlier costs, or else 1.
        decision: "threshold", "tree", "neighbours", or the best by cross-fitting.
        concepts: The measure: "frames", "search", "mlp", "lstm", or the best by cross-fitting.
        layer: The one whose hidden states the "mlp" and "lstm" probes read. By default, the last.
        words, embeddings, fusion, prosody: The word error detector and what it reads.
    """
    word_settings = WordSettings(words, tuple(embeddings), fusion, prosody)
    settings = Settings(concepts, layer, decision)
    check_writable(model, output)
    rows = load_held_out(data)
    train = load_split(data, "train") if embeddings and "train" in split_names(data) else []
    text = [row.text.words for row in train if row.text]  # What cbow and skipgram vectors learn from.
    with revising(model, output, replaced="confidence") as revision:
        parts = revision.parts
        given = {"false_accept": false_accept, "false_reject": false_reject}
        costs = costs_of(revision.model)
        costs = replace(costs, **{name: cost for name, cost in given.items() if cost is not None})
        confidence = fit_confidence(
            revision.model,
            parts,
            rows,
            replace(settings, costs=costs),
            partial(WordConfidence.fit, settings=word_settings, text=text),
        )
        revision.save(replace(parts, confidence=confidence))
    return _summary(confidence)


def _summary(confidence: Confidence) -> dict[str, Any]:
    concepts = confidence.concepts
    words = confidence.words
    decision = confidence.decision
    return {
        "concepts": concepts and {"method": concepts.method, "nce": confidence.nce},
        "words": {"method": words.method, "nce": words.nce},
        "rules": decision.describe(),
        "errors": decision.expected_errors and decision.expected_errors._asdict(),
        "curve": [point._asdict() for point in decision.curve],
    }
