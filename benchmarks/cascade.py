"""The cascade against the end-to-end model, and what silver labels give, on the coffee orders' test split.

    python benchmarks/cascade.py compare DATA WORK MODEL [RECOGNISER...]   # MODEL is trained on DATA/coffee
    python benchmarks/cascade.py silver DATA WORK                          # WORK is that of curriculum.py

Intervals are 95% bootstrap intervals.
"""

import argparse
from pathlib import Path

from common.intervals import concept_error_cells
from curriculum import CONCEPTS, TAGGED_ORDERS, orders, write_tagged_orders

import hf_slu


def report(name: str, coffee: Path, predictions: list[dict]) -> None:
    scores = hf_slu.score(coffee, predictions, language="en", bootstrap=1000)
    print(f"| {name} | {100 * scores['wer']:.1f} | {concept_error_cells(scores)} |", flush=True)


def tagger_of(data: Path, folder: Path) -> Path:
    if not folder.exists():
        hf_slu.train_tagger(data, folder, language="en")
    return folder


def compare(coffee: Path, work: Path, model: str, *recognisers: str) -> None:
    tagger = tagger_of(coffee, work / "coffee tagger")
    report("The tagger on the true words", coffee, hf_slu.predict(tagger, coffee))
    for name, greedy in (("", False), (", greedy", True)):
        report(f"End to end{name}", coffee, hf_slu.predict(model, coffee, greedy=greedy))
        report(
            f"Its words, then the tagger{name}",
            coffee,
            hf_slu.predict(tagger, coffee, asr=model, greedy=greedy),
        )
    for asr in recognisers:
        report(f"{asr}, then the tagger", coffee, hf_slu.predict(tagger, coffee, asr=asr))


def silver(coffee: Path, work: Path) -> None:
    """Both last stages start from one model, and hear as many orders."""
    write_tagged_orders(coffee, work / "tagged")
    rows = orders(coffee, "train")
    others = rows[TAGGED_ORDERS:]
    labelled = hf_slu.predict(
        tagger_of(work / "tagged", work / "tagger"), others, work / "silver/train.jsonl"
    )
    (work / "silver/validation.jsonl").write_bytes((work / "tagged/validation.jsonl").read_bytes())
    stage = CONCEPTS | {
        "data": ["tagged", "silver"],
        "validation": "tagged",
        "init": work / "an4, transcripts",
    }
    stage["epochs"] = CONCEPTS["epochs"] * TAGGED_ORDERS // len(rows)
    corpora = {name: work / name for name in ("tagged", "silver")}
    hf_slu.train({"corpora": corpora, "stages": [stage]}, output=work / "with silver")
    for name, model in (("The tagged orders", "an4, transcripts, concepts"), ("With silver", "with silver")):
        report(name, coffee, hf_slu.predict(work / model, coffee, greedy=True))
    print(f"\nThe silver labels' F1 against the true ones: {hf_slu.score(others, labelled)['f1']:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["compare", "silver"])
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("work", type=Path)
    parser.add_argument("models", nargs="*")
    arguments = parser.parse_args()
    print("| System | WER % | CER % | CVER on words % |\n|---|---|---|---|")
    if arguments.job == "compare":
        compare(arguments.data / "coffee", arguments.work, *arguments.models)
    else:
        silver(arguments.data / "coffee", arguments.work)


if __name__ == "__main__":
    main()
