"""Training the networks of all levels on one shared representation of words."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from hf_slu.files import PathLike
from hf_slu.tagger.encoder import TextEncoder
from hf_slu.tagger.labellers import Example
from hf_slu.tagger.levels import Scheme
from hf_slu.tagger.neural import NeuralLabeller
from hf_slu.tagger.tagger import Annotated, Tagger
from hf_slu.tagger.vectors import WordVectors


def fit_networks(
    train: Sequence[Annotated],
    validation: Sequence[Annotated],
    scheme: Scheme,
    encoder: PathLike | None,
    vectors: PathLike | None,
    fine_tune: bool,
    epochs: int | None,
) -> tuple[Tagger, dict[str, Any]]:
    """Give the tagger, and its `encoder` or `vectors`, if any. Only the first level tunes an encoder."""
    sentences = [sentence for sentence, _ in (*train, *validation) if sentence.tokens]
    pretrained: dict[str, Any] = {"encoder": TextEncoder.load(encoder)} if encoder else {}
    if vectors:
        pretrained["vectors"] = WordVectors.read(vectors, {t.form for each in sentences for t in each.tokens})
    representation = next(iter(pretrained.values()), None)
    levels_done = 0
    with ExitStack() as stack:

        def fit(examples: Sequence[Example], held_out: Sequence[Example]) -> NeuralLabeller:
            nonlocal levels_done
            if encoder and levels_done == int(fine_tune):
                stack.enter_context(
                    pretrained["encoder"].frozen(sentences + [s.as_heard() for s in sentences])
                )
            tuned = representation if fine_tune and not levels_done else None
            levels_done += 1
            return NeuralLabeller.fit(examples, held_out, representation, tuned, epochs)

        return Tagger.fit(train, validation, scheme, fit), pretrained
