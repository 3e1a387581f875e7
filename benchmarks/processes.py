"""Two CPU processes against one, with the same batches, over several seeds.

python benchmarks/processes.py DATA
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile

from common.paths import ROOT

SCRIPTS = ROOT / "training_scripts"
TWO_PROCESSES = [
    "-m",
    "accelerate.commands.launch",
    "--config_file",
    SCRIPTS / "accelerate/two_cpu_processes.yaml",
]
SHORT_RUN = ["network.num_hidden_layers=1", "stages.0.epochs=5", "stages.0.labels=words"]
SEEDS = range(3)


def train(launcher: list, data: str, seed: int) -> dict:
    with tempfile.TemporaryDirectory() as output:
        arguments = [SCRIPTS / "train.py", "--data", data, "--output", output, f"seed={seed}", *SHORT_RUN]
        summary = subprocess.check_output(
            [sys.executable, *launcher, *arguments],
            env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""},
            stderr=subprocess.DEVNULL,
        )
    return json.loads(summary.splitlines()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    data = parser.parse_args().data
    print("| Processes | Updates | Validation rows | Validation WER by seed |\n|---|---|---|---|")
    for processes, launcher in ((1, []), (2, TWO_PROCESSES)):
        runs = [train(launcher, data, seed) for seed in SEEDS]
        rates = ", ".join(f"{run['wer']:.1%}" for run in runs)
        print(
            f"| {processes} | {runs[0]['updates']} | {runs[0]['validation_utterances']} | {rates} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
