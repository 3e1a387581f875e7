"""From inputs to the network's outputs: reading ahead, cutting into chunks, and batching by length."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import torch

from hf_slu.audio.signal import Samples
from hf_slu.confidence.evidence import States
from hf_slu.decoding.greedy import FrameScores
from hf_slu.errors import SLUError
from hf_slu.inference.chunks import DEFAULT_CHUNK_SECONDS, Chunking
from hf_slu.inference.inputs import Recording
from hf_slu.model.feature_extraction import pad
from hf_slu.model.loading import SpeechModel
from hf_slu.model.utterance_vectors import Vector
from hf_slu.parallel import attempt_each

DEFAULT_BATCH_SIZE = 16

# Inputs are read ahead up to this much, so that clips of like length can share a batch.
_POOL_SECONDS, _POOL_INPUTS = 600, 256
_SHORTEST_SPEECH_SECONDS = 0.05
_NOT_HEARD = -100.0


class Heard(NamedTuple):
    """For each side of a recording, its frame scores, and the hidden states of the layers asked for."""

    recording: Recording
    scores: Sequence[FrameScores]
    states: Sequence[Mapping[int, States]] = ()


class _Outputs(NamedTuple):
    scores: FrameScores
    states: Mapping[int, States]


@dataclass(frozen=True)
class Listener:
    """`layers` are those whose states are wanted: 0 is the front end, and the bLSTM layers follow."""

    model: SpeechModel
    layers: Collection[int] = ()
    chunk_length_s: float = DEFAULT_CHUNK_SECONDS
    batch_size: int = DEFAULT_BATCH_SIZE

    def __post_init__(self) -> None:
        if self.batch_size < 1:
            raise SLUError(f"batch_size must be at least 1, not {self.batch_size}")

    def stream(self, inputs: Iterable[Any], read: Callable[[Any], Recording]) -> Iterator[Heard | SLUError]:
        """Yield what is heard of each input in order, or the error that kept it from being read."""
        for pool in _pools(attempt_each(read, inputs, torch.get_num_threads())):
            heard = iter(self.hear([outcome for outcome in pool if isinstance(outcome, Recording)]))
            yield from (outcome if isinstance(outcome, SLUError) else next(heard) for outcome in pool)

    def hear(self, recordings: Sequence[Recording]) -> list[Heard]:
        config = self.model.network.config
        chunking = Chunking.of(config, self.chunk_length_s or DEFAULT_CHUNK_SECONDS)
        windows = [
            (side.samples[window], recording.vector)
            for recording in recordings
            for side in recording.sides
            for window in chunking.windows(len(side.samples))
        ]
        outputs = iter(self._hear_windows(windows))

        def stitched(samples: Samples) -> _Outputs:
            parts = list(islice(outputs, len(chunking.windows(len(samples)))))
            scores, kept = chunking.stitch(
                [part.scores for part in parts], config.pad_token_id, self.model.tokenizer.boundary_id
            )
            states = {
                layer: np.concatenate(
                    [p.states[layer][frames] for p, frames in zip(parts, kept, strict=True)]
                )
                for layer in self.layers
            }
            return _Outputs(scores, states)

        heard = []
        for recording in recordings:
            sides = [stitched(side.samples) for side in recording.sides]
            heard.append(Heard(recording, [side.scores for side in sides], [side.states for side in sides]))
        return heard

    def _hear_windows(self, windows: Sequence[tuple[Samples, Vector | None]]) -> list[_Outputs]:
        outputs: dict[int, _Outputs] = {}
        by_length = sorted(range(len(windows)), key=lambda index: len(windows[index][0]))
        for start in range(0, len(windows), self.batch_size):
            batch = by_length[start : start + self.batch_size]
            outputs.update(zip(batch, self._hear_batch([windows[index] for index in batch]), strict=True))
        return [outputs[index] for index in range(len(windows))]

    @torch.inference_mode()
    def _hear_batch(self, windows: Sequence[tuple[Samples, Vector | None]]) -> list[_Outputs]:
        network = self.model.network
        config, device = network.config, network.device
        features, mask = pad([self.model.feature_extractor.extract(samples) for samples, _ in windows])
        vectors = (
            torch.from_numpy(np.array([v for _, v in windows])).to(device) if config.vector_size else None
        )
        output = network(
            features.to(device), mask.to(device), vectors=vectors, output_hidden_states=bool(self.layers)
        )
        log_probs = output.logits.float().log_softmax(-1).cpu().numpy()
        states = {
            layer: output.hidden_states[layer]
            .half()
            .repeat_interleave(config.frames_per_step, 1)
            .cpu()
            .numpy()
            for layer in self.layers
        }
        outputs = []
        for index, ((samples, _), length) in enumerate(zip(windows, output.lengths.tolist(), strict=True)):
            scores = log_probs[index, :length]
            if len(samples) < _SHORTEST_SPEECH_SECONDS * config.sampling_rate or not samples.any():
                scores[:] = _NOT_HEARD  # Whatever the network imagines there, nothing was said.
                scores[:, config.pad_token_id] = 0
            outputs.append(_Outputs(scores, {layer: each[index, :length] for layer, each in states.items()}))
        return outputs


def _pools(outcomes: Iterable[Recording | SLUError]) -> Iterator[list[Recording | SLUError]]:
    pool: list[Recording | SLUError] = []
    seconds = 0.0
    for outcome in outcomes:
        pool.append(outcome)
        seconds += outcome.duration if isinstance(outcome, Recording) else 0
        if seconds >= _POOL_SECONDS or len(pool) >= _POOL_INPUTS:
            yield pool
            pool, seconds = [], 0.0
    if pool:
        yield pool
