from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from types import SimpleNamespace

import numpy as np

from hf_slu.model.loading import SpeechModel
from hf_slu.text.tagged import TaggedText
from hf_slu.training.clips import store_clips, waveform_signal
from hf_slu.training.examples import Example
from hf_slu.training.validation import validate
from tones import RATE, sentence, voice


def test_three_processes_score_22_examples_as_one_does(tone_model, tmp_path, monkeypatch):
    rng, model = np.random.default_rng(3), SpeechModel.load(tone_model)
    said = [sentence(rng)["text"] for _ in range(22)]
    clips = store_clips(
        tmp_path / "clips", said, lambda texts: (waveform_signal(voice(t)[0], RATE) for t in texts)
    )
    # Each reference has another number of words that were not said, so that each weighs differently.
    references = [TaggedText.parse(text + " on" * number) for number, text in enumerate(said)]
    examples = [Example(clip, text, 0, None, "") for clip, text in zip(clips, references, strict=True)]

    def validated(processes):
        """Threads stand in for the processes."""
        gathered, barrier = [], Barrier(processes, timeout=60)

        def gather(share):
            gathered.extend(share)
            barrier.wait()
            return gathered

        monkeypatch.setattr("hf_slu.training.validation.gather_object", gather)
        states = [SimpleNamespace(process_index=rank, num_processes=processes) for rank in range(processes)]
        with ThreadPoolExecutor(processes) as pool:
            return list(pool.map(lambda state: validate(model, examples, state), states))

    (alone,) = validated(1)
    assert alone.utterances == 22 and alone.errors >= sum(range(22))
    assert validated(3) == [alone] * 3
