"""Time `hf-slu score` as a whole command, beside sclite and jiwer on the same made-up utterances.

python benchmarks/scoring.py [--utterances 100000] [--repeats 3]
"""

import argparse
import json
import os
import random
import shutil
import string
import subprocess
import sys
import tempfile
import time
from itertools import accumulate
from multiprocessing import Process
from pathlib import Path

LABELS = ("pers.ind", "loc.adm.town", "org.ent", "time.date.abs", "amount", "prod.art")
LONG_PAIR_WORDS = 10_000
SCLITE = "sctk sclite -r ref.trn trn -h hyp.trn trn -i spu_id -o rsum stdout -f 0"
JIWER = """
import sys, jiwer
sides = [[line.rpartition("(")[0] for line in open(path)] for path in sys.argv[1:]]
print(jiwer.process_words(*sides).wer)
"""

Phrase = tuple[str | None, list[str]]  # A label, or none, and its words.


class Corpus:
    """Zipf-distributed words, a concept to about six words, and about 15% of words wrong."""

    def __init__(self) -> None:
        self.rng = random.Random(0)
        letters = string.ascii_lowercase
        self.vocabulary = [
            "".join(self.rng.choices(letters, k=self.rng.randint(2, 8))) for _ in range(20_000)
        ]
        self.weights = list(accumulate(1 / rank for rank in range(1, len(self.vocabulary) + 1)))

    def words(self, count: int) -> list[str]:
        return self.rng.choices(self.vocabulary, cum_weights=self.weights, k=count)

    def reference(self, length: int) -> list[Phrase]:
        phrases: list[Phrase] = []
        while length:
            words = self.words(min(length, self.rng.randint(1, 3)))
            phrases.append((self.rng.choice(LABELS) if self.rng.random() < 0.3 else None, words))
            length -= len(words)
        return phrases

    def recognized(self, phrase: Phrase) -> Phrase:
        label, words = phrase
        heard = []
        for word in words:
            fates = [[word], [], self.words(1), [word, *self.words(1)]]
            heard += self.rng.choices(fates, [85, 3, 9, 3])[0]
        if self.rng.random() < (0.1 if label else 0.01):
            label = self.rng.choice([None, *LABELS])
        return label, heard


def plain(phrases: list[Phrase]) -> str:
    return " ".join(word for _, words in phrases for word in words)


def tagged(phrases: list[Phrase]) -> str:
    return " ".join(
        f"<{label}> {' '.join(words)} </{label}>" if label else " ".join(words)
        for label, words in phrases
        if words
    )


def write_inputs(folder: Path, utterances: int) -> None:
    corpus = Corpus()
    references = [corpus.reference(corpus.rng.randint(3, 25)) for _ in range(utterances)]
    references.append(corpus.reference(LONG_PAIR_WORDS))
    hypotheses = [[corpus.recognized(phrase) for phrase in phrases] for phrases in references]
    for side, texts in (("ref", references), ("hyp", hypotheses)):
        *rows, long_row = [(f"s{n % 50}_{n}", phrases) for n, phrases in enumerate(texts)]
        (folder / f"{side}.trn").write_text("".join(f"{plain(phrases)} ({name})\n" for name, phrases in rows))
        manifests = {
            "plain": (plain, rows),
            "tagged": (tagged, rows),
            "small": (tagged, rows[:1000]),
            "long": (tagged, [long_row]),
        }
        for kind, (write, chosen) in manifests.items():
            lines = (json.dumps({"id": name, "text": write(phrases)}) + "\n" for name, phrases in chosen)
            (folder / f"{side}.{kind}.jsonl").write_text("".join(lines))


def run(command: list[str], folder: Path) -> tuple[float, float, float, str]:
    """Give wall seconds, CPU seconds, peak megabytes and the output."""
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output


def word_error_rate(tool: str, output: str) -> float:
    if tool == "sclite":
        total = next(line for line in output.splitlines() if "| Sum" in line).replace("|", " ").split()
        return int(total[7]) / int(total[2])
    return float(output) if tool == "jiwer" else json.loads(output)["wer"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--utterances", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=3, help="the quickest run is reported")
    options = parser.parse_args()
    if not shutil.which("sctk"):
        raise SystemExit("this benchmark needs Debian's sctk")
    score = [str(Path(sys.executable).with_name("hf-slu")), "score"]
    many = f"{options.utterances:,}"
    jobs = {
        ("sclite", f"{many} TRN lines"): SCLITE.split(),
        ("jiwer", f"{many} TRN lines"): [sys.executable, "-c", JIWER, "ref.trn", "hyp.trn"],
        ("hf-slu", f"{many} TRN lines"): [*score, "ref.trn", "hyp.trn"],
        ("hf-slu", f"{many} rows, words"): [*score, "ref.plain.jsonl", "hyp.plain.jsonl"],
        ("hf-slu", f"{many} rows, tagged"): [*score, "ref.tagged.jsonl", "hyp.tagged.jsonl"],
        ("hf-slu", "1,000 rows, tagged"): [*score, "ref.small.jsonl", "hyp.small.jsonl"],
        ("hf-slu", f"{LONG_PAIR_WORDS:,}-word pair, tagged"): [*score, "ref.long.jsonl", "hyp.long.jsonl"],
    }
    with tempfile.TemporaryDirectory() as scratch:
        # A command's peak memory starts at its parent's, so the data is made in another process.
        writer = Process(target=write_inputs, args=(Path(scratch), options.utterances))
        writer.start()
        writer.join()
        rounds = [
            {job: run(command, Path(scratch)) for job, command in jobs.items()}
            for _ in range(options.repeats)
        ]
    print("| Tool | Input | Wall s | CPU s | Peak MB | WER % |\n|---|---|---|---|---|---|")
    for tool, data in jobs:
        wall, cpu, memory, output = min(results[tool, data] for results in rounds)
        wer = 100 * word_error_rate(tool, output)
        print(f"| {tool} | {data} | {wall:.2f} | {cpu:.2f} | {memory:.0f} | {wer:.3f} |")


if __name__ == "__main__":
    main()
