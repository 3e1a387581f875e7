"""`hf-slu lm` on ten million words, and a class of 120,000 names. Times are those of one core.

    python benchmarks/large_inputs.py MODEL

The words are invented, and drawn independently by Zipf's law, which gives more n-grams than real text has.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from common.costs import peak_gigabytes, timed

import hf_slu

WORDS, VOCABULARY, WORDS_A_SENTENCE, NAMES = 10_000_000, 100_000, 10, 120_000


def main(model: str) -> None:
    slu = hf_slu.SLUPipeline.from_pretrained(model)
    rng = np.random.default_rng(0)
    letters = sorted(filter(str.isalpha, slu.tokenizer.alphabet))
    words = np.array(["".join(rng.choice(letters, rng.integers(3, 10))) for _ in range(VOCABULARY)], object)

    names = [" ".join(pair) for pair in rng.choice(words, (NAMES, 2))]
    _, seconds = timed(slu, np.zeros(16_000), values={slu.tokenizer.labels[0]: names})
    print(f"{NAMES:,} values at prediction time: {seconds:.1f} s, once")

    with tempfile.TemporaryDirectory() as folder:
        frequencies = 1 / np.arange(1, VOCABULARY + 1)
        with (text := Path(folder, "text.txt")).open("w") as file:
            for _ in range(10):
                block = rng.choice(
                    words,
                    (WORDS // 10 // WORDS_A_SENTENCE, WORDS_A_SENTENCE),
                    p=frequencies / frequencies.sum(),
                )
                file.writelines(" ".join(sentence) + "\n" for sentence in block.tolist())
        summary, seconds = timed(hf_slu.lm, model, text, Path(folder, "model"), order=4)
    print(f"{WORDS:,} words into {summary['ngrams']:,} n-grams: {seconds:.0f} s, {peak_gigabytes():.1f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    main(parser.parse_args().model)
