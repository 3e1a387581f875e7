"""A user's first hour, with the installed `hf-slu` alone. `.ci/wheel` runs it in an empty folder."""

import json
import subprocess
import sys
from pathlib import Path

import soundfile

import hf_slu
import tones


def run(command: str) -> str:
    print(f"hf-slu {command}", flush=True)
    return subprocess.run(["hf-slu", *command.split()], check=True, stdout=subprocess.PIPE, text=True).stdout


assert Path(hf_slu.__file__).is_relative_to(sys.prefix), hf_slu.__file__
tones.write_corpus(Path("calls"), train=160, validation=12, test=12)
augmentation = {"speed": 0, "time_masks": 0, "frequency_masks": 0}
stage = {"epochs": 24, "batch_size": 4, "learning_rate": 0.01, "augmentation": augmentation}
Path("recipe.yaml").write_text(json.dumps({"network": tones.NETWORK, "stages": [stage]}))

run("train recipe.yaml --data calls --output trained")
run("predict trained calls --output predictions.jsonl")
scores = json.loads(run("score calls predictions.jsonl --json"))
assert scores["utterances"] == 12 and scores["cer"] < 0.2, scores
run("report calls predictions.jsonl --output report.html")
assert "place" in Path("report.html").read_text(encoding="utf-8")

Path("domain.yaml").write_text("expressions: {travel: do $town}\nslots: {town: [Rome, Bern]}")
soundfile.write("order.wav", tones.voice("do bern")[0], tones.RATE)
run("adapt domain.yaml --base trained --output adapted")
order = json.loads(run("predict adapted order.wav"))
assert (order["intent"], order["concepts"][0]["value"]) == ("travel", "Bern"), order
assert "README.md" in json.loads(run("publish adapted nobody/nothing --dry-run"))["files"]
