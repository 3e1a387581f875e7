"""The whole path on invented hotel calls: convert them, train a curriculum, decode new voices, report."""

import logging
import os
import shutil
from pathlib import Path

import numpy as np
import soundfile

import hf_slu
from hf_slu.audio.augmentation import add_noise, coloured_noise
from hf_slu.corpora.data import load_split
from hf_slu.corpora.manifest import write_manifest

EXAMPLES = Path(__file__).parent
RUN = Path("runs/demo")
SHOWN = 4
NOISE_SNR_DB = 2


def main() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hf_slu.training").setLevel(logging.INFO)
    print("These French calls are invented, and their speech is synthetic (espeak-ng).", flush=True)
    shutil.rmtree(RUN, ignore_errors=True)
    corpus = RUN / "corpus"
    model = RUN / "model"
    output = RUN / "predictions.jsonl"

    hf_slu.prepare("media", EXAMPLES / "hotel_calls", corpus)
    hf_slu.train(EXAMPLES / "hotel_curriculum.yaml", data=corpus, output=model)
    predictions = hf_slu.predict(model, corpus, output)

    print("\nCallers whose voices the model has not heard:")
    for prediction in [row for row in predictions if row["concepts"]][:SHOWN]:
        print(f"\n  {prediction['transcript']}")
        for concept in prediction["concepts"]:
            print("    {start:.2f}–{end:.2f} s  {label} = {value}".format(**concept))

    scores = hf_slu.score(corpus, output)
    print(f"\nOn {scores['utterances']} turns of synthetic speech:")
    for name, title in {
        "wer": "word error rate (WER)",
        "cer": "concept error rate (CER)",
        "cver": "concept and value error rate (CVER)",
        "u_cver": "CVER on words",
    }.items():
        print(f"  {scores[name]:6.1%}  {title}")
    call = os.path.relpath(max((EXAMPLES / "hotel_calls").rglob("*.opus")))
    print(f"\nThe model is in {model}. Try it on the caller's side of a whole call:")
    print(f"  .venv/bin/hf-slu predict {model} {call} --channel 0")
    print(f"\nWhat it gets wrong once loud noise is added, and why: {report_in_noise(model, corpus, RUN)}")


def report_in_noise(model: Path, corpus: Path, run: Path) -> Path:
    """The clean calls leave next to no error to look at. The baseline decodes without the language model."""
    noisy = noisy_copy(corpus, run / "noisy_calls")
    search = run / "beam_search.jsonl"
    greedy = run / "greedy.jsonl"
    hf_slu.predict(model, noisy, search)
    hf_slu.predict(model, noisy, greedy, greedy=True)
    return hf_slu.report(noisy, search, greedy, output=run / "report.html", model=model, train=corpus)


def noisy_copy(corpus: Path, folder: Path) -> Path:
    folder.mkdir()
    rng, rows = np.random.default_rng(0), []
    for turn in load_split(corpus, "test"):
        audio = turn.audio.read()
        path = folder / f"{turn.id}.wav"
        noise = coloured_noise(audio.samples.shape[1], rng)
        soundfile.write(path, add_noise(audio.samples[0], noise, NOISE_SNR_DB), audio.rate, "FLOAT")
        row = {"id": turn.id, "audio": path, "text": str(turn.text), "concepts": turn.extra["concepts"]}
        rows.append(row | {"speaker": turn.speaker, "language": turn.language})
    write_manifest(folder / "test.jsonl", rows)
    return folder


if __name__ == "__main__":
    main()
