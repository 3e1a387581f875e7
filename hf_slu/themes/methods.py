"""The methods by name: two linear ones, the paper's, and those that it is compared with."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hf_slu.errors import SLUError, nearest
from hf_slu.themes.documents import Document, every_text
from hf_slu.themes.linear import IntentClassifier, word_ngrams
from hf_slu.themes.network import ThemeNetwork

Model = IntentClassifier | ThemeNetwork

NGRAMS, WORDS, ALL = "ngrams", "words", "all"


class _Network(NamedTuple):
    """The perceptron reads the layer at `depth`, the best of the paper's, unless a method's name says."""

    layers: int
    depth: int
    needs_pairs: bool = False


_NETWORKS = {
    "raw": _Network(layers=0, depth=0),
    "autoencoder": _Network(layers=2, depth=1),
    "stacked": _Network(layers=4, depth=2),
    "denoising": _Network(layers=2, depth=1, needs_pairs=True),
    "deep-denoising": _Network(layers=4, depth=1, needs_pairs=True),
    "whole-bridge": _Network(layers=4, depth=2, needs_pairs=True),
    "bridge": _Network(layers=4, depth=2, needs_pairs=True),
}
METHODS = (NGRAMS, WORDS, *_NETWORKS)


def candidates(asked: Sequence[str], has_pairs: bool) -> list[str]:
    """Check the names that a user gave. With none, the linear methods meet the paper's."""
    names = [name.strip().lower().replace("_", "-") for each in asked for name in each.split(",")]
    possible = [
        name for name in METHODS if has_pairs or not (name in _NETWORKS and _NETWORKS[name].needs_pairs)
    ]
    if not names:
        return [NGRAMS, WORDS, "bridge" if has_pairs else "autoencoder"]
    names = [each for name in names for each in (possible if name == ALL else [name])]
    for name in names:
        if _parse(name)[0] not in possible:
            raise SLUError(
                f"the method {name} learns from true and recognised text together; give rows that have "
                "`text`, and either `recognised` or `audio` with --asr"
            )
    return list(dict.fromkeys(names))


def fit_each(methods: Sequence[str], documents: Sequence[Document], seed: int) -> Iterator[Model]:
    networks = None
    for name, depth in map(_parse, methods):
        if name == NGRAMS:
            yield IntentClassifier.fit(every_text(documents))
        elif name == WORDS:
            yield IntentClassifier.fit([(each.theme, each.text) for each in documents], [word_ngrams])
        else:
            from hf_slu.themes.autoencoders import AutoEncoders  # Only fitting these needs torch.

            networks = networks or AutoEncoders(documents, seed)
            yield networks.classifier(getattr(networks, name.replace("-", "_"))[:depth])


def _parse(method: str) -> tuple[str, int]:
    """`stacked:3` is the third layer of that network."""
    name, _, depth = method.partition(":")
    if name not in METHODS:
        raise SLUError(f"there is no method {name!r}; {nearest(name, [*METHODS, ALL])}")
    network = _NETWORKS.get(name, _Network(0, 0))
    if depth and depth not in map(str, range(1, network.layers + 1)):
        raise SLUError(f"the method {name} has {network.layers or 'no'} layers to read, so not {depth!r}")
    return name, int(depth or network.depth)
