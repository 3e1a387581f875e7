import numpy as np
import pytest

from tones import RATE, sentence, voice


@pytest.mark.parametrize("chunk_seconds", [4, 4.7])
def test_without_a_language_model_no_letter_is_doubled_or_lost_at_a_seam(slu, chunk_seconds):
    rng = np.random.default_rng(4)
    text = " ".join(sentence(rng)["text"] for _ in range(12))
    samples, times = voice(text)
    result = slu(samples[: round(times[-1][1] * RATE)], chunk_length_s=chunk_seconds, greedy=True)
    assert result["transcript"].split() == [word for word in text.split() if "<" not in word]
    assert [word["start"] for word in result["words"]] == pytest.approx(
        [start for start, _ in times], abs=0.25
    )
