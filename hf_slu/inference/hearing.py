"""From inputs to the network's outputs. Threads read and hear ahead, while the caller searches."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import torch
from threadpoolctl import ThreadpoolController

from hf_slu.audio.spool import Collector, Track
from hf_slu.decoding.greedy import FrameScores
from hf_slu.errors import SLUError
from hf_slu.inference.batching import plan_batches
from hf_slu.inference.chunks import DEFAULT_CHUNK_SECONDS, Chunking, Outputs
from hf_slu.inference.inputs import Recording
from hf_slu.memory import release_free_memory
from hf_slu.model.feature_extraction import pad
from hf_slu.model.layers import LARGEST_SMALL_LSTM
from hf_slu.model.loading import SpeechModel
from hf_slu.parallel import Inline, attempt_each

DEFAULT_BATCH_SIZE = 32

# On a CPU, a batch's clips may last this long on average; longer ones come in smaller batches.
_SECONDS_A_CLIP = 8
# About so many clips are read ahead, so that those of like length can be heard together.
_CLIPS_A_POOL = 64
_FEWEST_BATCHES_A_POOL, _MOST_BATCHES_A_POOL = 2, 8
_SMALL_BATCH_SIZE, _EXPORTED_BATCH_SIZE = 12, 6
_MOST_LANES = 2
_LARGEST_LSTM_FOR_ONE_THREAD = 128
_MOST_READERS = 8
SHORTEST_SPEECH_SECONDS = 0.05
_NOT_HEARD = -100.0


class Heard(NamedTuple):
    """For each side of a recording, its frame scores, and the hidden states of the layers asked for."""

    recording: Recording
    scores: Sequence[FrameScores]
    states: Sequence[Mapping[int, Track]] = ()


class _Window(NamedTuple):
    recording: Recording
    side: Track
    span: slice

    @property
    def length(self) -> int:
        return min(self.span.stop, len(self.side)) - self.span.start


_Pool = list[_Window | SLUError]
_Finished = tuple[Recording, Outputs] | SLUError


@dataclass(frozen=True)
class Listener:
    """`layers` are those whose states are wanted: 0 is the front end, and the bLSTM layers follow."""

    model: SpeechModel
    layers: Collection[int] = ()
    chunk_length_s: float = DEFAULT_CHUNK_SECONDS
    batch_size: int = DEFAULT_BATCH_SIZE
    _threads: int = field(default_factory=torch.get_num_threads, init=False)

    def __post_init__(self) -> None:
        if self.batch_size < 1:
            raise SLUError(f"batch_size must be at least 1, not {self.batch_size}")

    def stream(self, inputs: Iterable[Any], read: Callable[[Any], Recording]) -> Iterator[Heard | SLUError]:
        """Yield what is heard of each input in order, or the error that kept it from being read."""
        return self._hear(attempt_each(read, inputs, min(self._threads, _MOST_READERS)))

    def hear(self, recordings: Sequence[Recording]) -> list[Heard]:
        return [heard for heard in self._hear(recordings) if isinstance(heard, Heard)]

    @property
    def _chunking(self) -> Chunking:
        return Chunking.of(self.model.network.config, self.chunk_length_s or DEFAULT_CHUNK_SECONDS)

    @property
    def _has_large_lstm(self) -> bool:
        config = self.model.network.config
        return bool(config.num_hidden_layers) and config.hidden_size > LARGEST_SMALL_LSTM

    @property
    def _lane_count(self) -> int:
        """Small layers cannot keep several cores busy, so batches run side by side.

        A large LSTM does better with one large batch, and ONNX Runtime has threads of its own.
        """
        network = self.model.network
        is_alone = self._has_large_lstm or network.config.exported or network.device.type != "cpu"
        return 1 if is_alone else min(self._threads, _MOST_LANES)

    @property
    def _is_for_one_thread(self) -> bool:
        """A second thread gains a tenth on a small network, and on a busy machine each step waits for it."""
        config = self.model.network.config
        is_small = config.hidden_size <= _LARGEST_LSTM_FOR_ONE_THREAD and not config.encoder_config
        return is_small and not config.exported and self.model.network.device.type == "cpu"

    @property
    def _batch_limits(self) -> tuple[int, int]:
        """Give the most windows of a batch, and the most samples."""
        config = self.model.network.config
        if self.model.network.device.type != "cpu":
            return self.batch_size, self.batch_size * self._chunking.length
        size = self.batch_size
        if not self._has_large_lstm or config.exported:
            # These gain little from a large batch, and an encoder hears one clip at a time in any case.
            enough = _EXPORTED_BATCH_SIZE if config.exported else _SMALL_BATCH_SIZE
            size = 1 if config.encoder_config else min(size, enough)
        return size, size * _SECONDS_A_CLIP * config.sampling_rate

    def _hear(self, outcomes: Iterable[Recording | SLUError]) -> Iterator[Heard | SLUError]:
        finished = self._finished(self._pools(self._windows(outcomes)))
        for first in finished:
            if isinstance(first, SLUError):
                yield first
                continue
            outputs = (each[1] for each in chain([first], finished) if not isinstance(each, SLUError))
            sides = [self._stitched(side.samples, outputs) for side in first[0].sides]
            yield Heard(first[0], [scores for scores, _ in sides], [states for _, states in sides])

    def _windows(self, outcomes: Iterable[Recording | SLUError]) -> Iterator[_Window | SLUError]:
        chunking = self._chunking
        for outcome in outcomes:
            if isinstance(outcome, SLUError):
                yield outcome
                continue
            for side in outcome.sides:
                yield from (
                    _Window(outcome, side.samples, span) for span in chunking.windows(len(side.samples))
                )

    def _pools(self, windows: Iterable[_Window | SLUError]) -> Iterator[_Pool]:
        size, samples = self._batch_limits
        pool: _Pool = []
        batches = 0.0
        full = min(max(_CLIPS_A_POOL // size, _FEWEST_BATCHES_A_POOL), _MOST_BATCHES_A_POOL)
        for window in windows:
            share = max(window.length / samples if isinstance(window, _Window) else 0, 1 / size)
            if pool and round(batches + share, 6) > full:
                yield pool
                pool, batches = [], 0.0
            pool.append(window)
            batches += share
        if pool:
            yield pool

    def _finished(self, pools: Iterator[_Pool]) -> Iterator[_Finished]:
        """The network starts on each pool before the one before it is handed over."""
        for first in pools:
            if len(self._batches(first)) > 1:
                break
            with _openmp().limit(limits=1) if self._is_for_one_thread else nullcontext():
                finished = self._start(first, Inline())
            yield from finished
        else:
            return
        with _lanes(self._lane_count, self._threads) as executor:
            earlier = self._start(first, executor)
            for pool in pools:
                later = self._start(pool, executor)
                yield from earlier
                earlier = later
            yield from earlier

    def _batches(self, pool: _Pool) -> list[dict[int, _Window]]:
        windows = [(place, each) for place, each in enumerate(pool) if isinstance(each, _Window)]
        plan = plan_batches([window.length for _, window in windows], *self._batch_limits, self._lane_count)
        return [dict(windows[index] for index in batch) for batch in plan]

    def _start(self, pool: _Pool, executor: Executor) -> Iterator[_Finished]:
        futures: dict[int, Future[dict[int, Outputs]]] = {}
        for batch in self._batches(pool):
            futures |= dict.fromkeys(batch, executor.submit(self._hear_batch, batch))
        return (
            window if isinstance(window, SLUError) else (window.recording, futures[place].result().pop(place))
            for place, window in enumerate(pool)
        )

    @torch.inference_mode()
    def _hear_batch(self, windows: Mapping[int, _Window]) -> dict[int, Outputs]:
        network = self.model.network
        config, device = network.config, network.device
        clips = [window.side[window.span] for window in windows.values()]
        features, mask = pad([self.model.feature_extractor.extract(samples) for samples in clips])
        vectors = [window.recording.vector for window in windows.values()]
        output = network(
            features.to(device),
            mask.to(device),
            vectors=torch.from_numpy(np.array(vectors)).to(device) if config.vector_size else None,
            output_hidden_states=bool(self.layers),
        )
        log_probs = output.logits.float().log_softmax(-1).cpu().numpy()
        steps = {layer: output.hidden_states[layer].half().cpu().numpy() for layer in self.layers}
        states = {layer: each.repeat(config.frames_per_step, 1) for layer, each in steps.items()}
        outputs = {}
        for row, (place, samples, length) in enumerate(
            zip(windows, clips, output.lengths.tolist(), strict=True)
        ):
            scores = log_probs[row, :length]
            if len(samples) < SHORTEST_SPEECH_SECONDS * config.sampling_rate or not samples.any():
                scores[:] = _NOT_HEARD  # Whatever the network imagines there, nothing was said.
                scores[:, config.pad_token_id] = 0
            outputs[place] = Outputs(scores, {layer: each[row, :length] for layer, each in states.items()})
        release_free_memory()
        return outputs

    def _stitched(self, side: Track, outputs: Iterator[Outputs]) -> tuple[FrameScores, dict[int, Track]]:
        """Take the outputs of one side's windows."""
        chunking = self._chunking
        blank = self.model.network.config.pad_token_id
        own = islice(outputs, len(chunking.windows(len(side))))
        scores = Collector()
        states = {layer: Collector() for layer in self.layers}
        for piece in chunking.stitch(own, blank, self.model.tokenizer.boundary_id):
            scores.add(piece.scores)
            for layer, collector in states.items():
                collector.add(piece.states[layer])
        return scores.joined()[:], {layer: collector.joined() for layer, collector in states.items()}


@cache
def _openmp() -> ThreadpoolController:
    """Its limits hold for the calling thread alone; PyTorch's would reach a server's other threads."""
    return ThreadpoolController().select(user_api="openmp")


@contextmanager
def _lanes(count: int, threads: int) -> Iterator[Executor]:
    """Give `count` threads that share PyTorch's `threads`. Work that has not begun is dropped at the end."""
    executor = ThreadPoolExecutor(count, initializer=torch.set_num_threads, initargs=(threads // count,))
    try:
        yield executor
    finally:
        executor.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)  # Threads that start later take the last number that was set.
