"""`hf-slu report` on 100,000 invented rows, beside `hf-slu score` on the same. Times are those of one core.

    python benchmarks/report.py [ROWS]

A quarter of the rows have a wrong word. Every row has five seconds of noise as its audio.
"""

import random
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

import hf_slu
from hf_slu.corpora.manifest import write_manifest

VOCABULARY, LABELS, SPEAKERS = 5_000, 70, 300


def rows(count, audio):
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


def main(count=100_000):
    with tempfile.TemporaryDirectory() as scratch:
        audio, said, heard, page = (Path(scratch, n) for n in ("a.wav", "r.jsonl", "p.jsonl", "report.html"))
        soundfile.write(audio, np.random.default_rng(0).normal(0, 0.1, 5 * 16_000), 16_000)
        for path, side in zip((said, heard), zip(*rows(int(count), audio), strict=True), strict=True):
            write_manifest(path, side)
        for name, run in {
            "score --by-label --bootstrap 1000": lambda: hf_slu.score(
                said, heard, by_label=True, bootstrap=1000
            ),
            "report": lambda: hf_slu.report(said, heard, output=page),
        }.items():
            start = time.process_time()
            run()
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
            print(f"{name}: {time.process_time() - start:.1f} s, {peak:.2f} GB")
        print(f"The page takes {page.stat().st_size / 1e6:.1f} MB.")


if __name__ == "__main__":
    main(*sys.argv[1:])
