"""Invented references, each with five seconds of noise as its audio, and predictions with scores."""

import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from hf_slu.corpora.manifest import write_manifest

VOCABULARY, LABELS, SPEAKERS = 5_000, 70, 300


def write_predictions(folder: Path, count: int) -> tuple[Path, Path]:
    """Give the manifests of references and predictions. A quarter of the rows have a wrong word."""
    folder.mkdir(exist_ok=True)
    audio, said, heard = (folder / name for name in ("a.wav", "said.jsonl", "heard.jsonl"))
    soundfile.write(audio, np.random.default_rng(0).normal(0, 0.1, 5 * 16_000), 16_000)
    for path, side in zip((said, heard), zip(*_pairs(count, audio), strict=True), strict=True):
        write_manifest(path, side)
    return said, heard


def _pairs(count: int, audio: Path) -> Iterator[tuple[dict, dict]]:
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghilmnoprstu", k=rng.randint(2, 9))) for _ in range(VOCABULARY)]
    for number in range(count):
        first, second = rng.sample(range(LABELS), 2)
        template = f"_ _ <l{first}> _ _ > _ _ <l{second}> _ > _".replace("_", "{}")
        said = rng.choices(words, k=8)
        heard = [word if rng.random() > 0.035 else rng.choice(words) for word in said]
        yield (
            {"id": number, "audio": audio, "text": template.format(*said), "speaker": number % SPEAKERS},
            {"id": number, "text": template.format(*heard), "concepts": [{"score": rng.random()}] * 2},
        )
