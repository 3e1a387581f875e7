"""The whole path on invented hotel calls: convert them, train a curriculum, decode new voices, score."""

import logging
import os
import shutil
from pathlib import Path

import hf_slu

EXAMPLES = Path(__file__).parent
RUN = Path("runs/demo")
SHOWN = 4


def main() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hf_slu.training").setLevel(logging.INFO)
    print("These French calls are invented, and their speech is synthetic (espeak-ng).", flush=True)
    shutil.rmtree(RUN, ignore_errors=True)
    corpus, model, output = RUN / "corpus", RUN / "model", RUN / "predictions.jsonl"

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


if __name__ == "__main__":
    main()
