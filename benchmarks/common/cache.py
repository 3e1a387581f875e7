"""Frame scores and synthetic speech, computed once and kept on the disk."""

import hashlib
from collections.abc import Callable

import numpy as np

from common.paths import CACHE
from hf_slu import SLUPipeline
from hf_slu.audio.signal import Samples
from hf_slu.decoding.greedy import FrameScores
from hf_slu.files import atomic_path
from hf_slu.inference.hearing import Heard


def cached(key: bytes, compute: Callable[[], np.ndarray]) -> np.ndarray:
    path = CACHE / f"{hashlib.sha256(key).hexdigest()[:24]}.npy"
    if not path.exists():
        with atomic_path(path) as draft:
            np.save(draft, compute())
    return np.load(path)


def frame_scores(slu: SLUPipeline, network: str, samples: Samples) -> FrameScores:
    """`network` names the weights of `slu`, which pipelines with other language models share."""
    return cached(network.encode() + samples.tobytes(), lambda: next(slu.frame_scores([samples]))[0])


def hear(slu: SLUPipeline, network: str, samples: Samples) -> Heard:
    return Heard(slu.preprocess(samples), [frame_scores(slu, network, samples)])


def understand(slu: SLUPipeline, network: str, samples: Samples) -> dict:
    """Give what `slu(samples)` would."""
    return slu.postprocess(hear(slu, network, samples))
