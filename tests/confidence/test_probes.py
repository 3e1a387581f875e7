import numpy as np
import pytest

from hf_slu.confidence.evidence import Evidence
from hf_slu.confidence.probes import Emitted, Probe, emitted_concepts
from hf_slu.decoding.greedy import decode_greedily
from scripted import FRAME_SECONDS, heard, tokenizer_with


def test_a_concepts_states_run_from_its_opener_to_its_closer():
    tokenizer = tokenizer_with("size", "drink")
    scores = heard("a <size> big > <drink> tea > now", tokenizer)
    frames = {0: np.arange(len(scores), dtype=np.float16)[:, None]}
    best = decode_greedily(scores, tokenizer.symbols, 1)
    evidence = Evidence([best], scores, tokenizer, FRAME_SECONDS, np.zeros(0), 16_000, states=frames)
    written = [
        "".join(tokenizer.symbols[i] for i in scores[concept.states[:, 0].astype(int)].argmax(1) if i)
        for concept in emitted_concepts(evidence, 0)
    ]
    assert written == ["<size>big>", "<drink>tea>"]


@pytest.mark.parametrize(("kind", "lowest", "highest"), [("mlp", 0.3, 0.7), ("lstm", 0.9, 1)])
def test_only_the_recurrent_probe_sees_the_order_of_states(kind, lowest, highest):
    rng = np.random.default_rng(0)

    def concept(label):
        ramp = np.linspace(-1, 1, rng.integers(2, 4)) * (1 if label == "up" else -1)
        return Emitted(label, (ramp[:, None] + rng.normal(0, 0.1, (len(ramp), 3))).astype(np.float16))

    seen, new = ([concept(label) for label in ["up", "down"] * 40] for _ in range(2))
    assert lowest <= Probe.fit(kind, seen).belief(new).mean() <= highest
