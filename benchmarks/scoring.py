"""Time `hf-slu score` as a whole command, beside sclite and jiwer on the same made-up utterances.

python benchmarks/scoring.py [--utterances 100000] [--repeats 3]
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path

from common.costs import run_command
from common.paths import HF_SLU
from inputs.transcripts import LONG_PAIR_WORDS, write_transcripts

SCLITE = "sctk sclite -r ref.trn trn -h hyp.trn trn -i spu_id -o rsum stdout -f 0"
JIWER = """
import sys, jiwer
sides = [[line.rpartition("(")[0] for line in open(path)] for path in sys.argv[1:]]
print(jiwer.process_words(*sides).wer)
"""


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
    score = [str(HF_SLU), "score"]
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
        write_transcripts(Path(scratch), options.utterances)
        rounds = [
            {job: run_command(*command, folder=Path(scratch)) for job, command in jobs.items()}
            for _ in range(options.repeats)
        ]
    print("| Tool | Input | Wall s | CPU s | Peak MB | WER % |\n|---|---|---|---|---|---|")
    for tool, data in jobs:
        wall, cpu, memory, output = min(results[tool, data] for results in rounds)
        wer = 100 * word_error_rate(tool, output)
        print(f"| {tool} | {data} | {wall:.2f} | {cpu:.2f} | {memory:.0f} | {wer:.3f} |")


if __name__ == "__main__":
    main()
