"""What a user may choose about the word error detector."""

from collections.abc import Sequence
from dataclasses import dataclass

from hf_slu.errors import SLUError, check_choice

_CHOICES = {
    "method": ("auto", "posterior", "logistic", "network", "crf"),
    "fusion": ("concatenation", "pca", "autoencoder", "denoising"),
    "prosody": ("none", "timing", "pitch"),
}


@dataclass(frozen=True)
class WordSettings:
    """`auto` takes the posterior, the logistic regression or the network, whichever cross-fitting finds best.

    Each of `embeddings` is a word2vec or GloVe file, a Transformers encoder, or "cbow" or "skipgram", which
    are trained on the text. `timing` is durations, pauses and loudness; `pitch` adds the pitch to them.
    """

    method: str = "auto"
    embeddings: Sequence[str] = ()
    fusion: str = "concatenation"
    prosody: str = "timing"

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            check_choice(name, getattr(self, name), choices)
        if isinstance(self.embeddings, str):
            raise SLUError(f"embeddings must be a list, such as [{self.embeddings!r}]")
        if self.embeddings and self.method in ("posterior", "crf"):
            raise SLUError(f"the {self.method} method reads no embeddings; choose network, logistic or auto")
        if self.fusion != "concatenation" and not self.embeddings:
            raise SLUError(f"the fusion {self.fusion!r} needs embeddings to join")
