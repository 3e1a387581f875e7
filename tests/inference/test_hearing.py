import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import numpy as np
import pytest
import soundfile
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_slu import SLUError
from hf_slu.audio import reading, spool
from hf_slu.inference.batching import plan_batches
from running import on_two_threads
from tones import RATE, SPEECH, voice

OTHER, _ = voice("be <place> bern </place>")


@pytest.fixture
def little_memory(monkeypatch):
    """Makes a few seconds as long as minutes are."""
    monkeypatch.setattr(spool, "_MOST_BYTES_IN_MEMORY", 10_000)
    monkeypatch.setattr(reading, "_BLOCK_FRAMES", 20_000)


@settings(max_examples=60)
@given(st.lists(st.integers(0, 300), max_size=60), st.integers(1, 9), st.integers(1, 3))
def test_every_window_is_in_one_batch_of_bounded_size(lengths, size, lanes):
    batches = plan_batches(lengths, size, 200, lanes)
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    for batch in batches:
        assert len(batch) <= size
        assert len(batch) == 1 or len(batch) * max(lengths[index] for index in batch) <= 250


def test_like_lengths_are_heard_together_and_the_lanes_share_them_evenly():
    assert plan_batches([10, 50, 11, 51, 12, 52], 3, 1000, 2) == [[4, 2, 0], [5, 3, 1]]
    assert [len(batch) for batch in plan_batches([10] * 12, 4, 1000, 2)] == [3, 3, 3, 3]


@on_two_threads()
def test_results_and_errors_keep_their_order_across_pools(slu):
    inputs = (
        [SPEECH, "missing.wav", OTHER, np.tile(SPEECH, 3), "gone.wav"] * 6 + ["missing.wav"] * 30 + [OTHER]
    )
    alone = [next(slu.stream([each], chunk_length_s=4)) for each in inputs[:5]]
    expected = alone * 6 + [alone[1]] * 30 + [alone[2]]
    for found, wanted in zip(slu.stream(inputs, batch_size=2, chunk_length_s=4), expected, strict=True):
        assert str(found) == str(wanted) if isinstance(wanted, SLUError) else found["text"] == wanted["text"]


@on_two_threads()
def test_an_endless_stream_gives_results_and_leaves_no_thread(slu):
    before, numbers, callers = set(threading.enumerate()), count(), set()

    def endless():
        for _ in numbers:
            callers.add(threading.current_thread())
            yield OTHER

    results = slu.stream(endless(), batch_size=2)
    assert [result["transcript"] for result in islice(results, 3)] == ["be bern"] * 3
    results.close()
    assert next(numbers) < 40
    assert callers == {threading.current_thread()}
    assert set(threading.enumerate()) <= before
    assert torch.get_num_threads() == 2


def test_a_call_on_disk_gives_what_it_gives_in_memory(slu, tmp_path, request):
    caller = np.tile(np.pad(SPEECH, (0, len(OTHER))), 3)
    agent = np.tile(np.pad(OTHER, (len(SPEECH), 0)), 3)
    soundfile.write(tmp_path / "call.wav", np.stack([caller, agent, -caller], 1).repeat(2, 0), 2 * RATE)
    inputs = [tmp_path / "call.wav"]
    (expected,), result = slu.hear(inputs, [1]), slu(inputs)

    request.getfixturevalue("little_memory")
    (found,) = slu.hear(inputs, [1])
    assert [side.channel for side in found.recording.sides] == [0, 1]
    for side in (0, 1):
        samples = (heard.recording.sides[side].samples[:] for heard in (found, expected))
        np.testing.assert_allclose(*samples, atol=1e-6)
        np.testing.assert_allclose(found.states[side][1][:], expected.states[side][1], atol=1e-2)
    assert slu(inputs)[0]["text"] == result[0]["text"]


@pytest.mark.usefixtures("little_memory")
def test_a_long_recording_is_never_whole_in_memory(slu, tmp_path):
    samples = np.tile(np.pad(SPEECH, (0, 10 * RATE - len(SPEECH))), 36)
    soundfile.write(tmp_path / "long.wav", samples, RATE)
    slu(SPEECH)
    tracemalloc.start()
    try:
        result = slu(tmp_path / "long.wav", batch_size=1)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert [concept["text"] for concept in result["concepts"]] == ["rome", "ale"] * 36
    assert peak < samples.nbytes / 2


@on_two_threads()
def test_a_small_network_hears_a_lone_clip_on_one_thread_and_leaves_the_others_theirs(slu):
    counts = []

    def count_threads(*_):
        with ThreadPoolExecutor(1) as other:
            counts.append((torch.get_num_threads(), other.submit(torch.get_num_threads).result()))

    with slu.model.register_forward_hook(count_threads):
        slu(SPEECH)
    assert (counts, torch.get_num_threads()) == ([(1, 2)], 2)
