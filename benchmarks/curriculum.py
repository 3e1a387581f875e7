"""What a curriculum gives when only 60 recordings are tagged.

The first 60 coffee orders keep their tags; the others give transcripts only. Every chain hears the tagged
orders for as many epochs. Scores are greedy, on the test split, with 95% bootstrap intervals.

    python benchmarks/curriculum.py DATA WORK    # DATA holds an4/ and coffee/; a stopped run resumes
"""

import argparse
import json
from pathlib import Path
from typing import Any

from common.intervals import concept_error_cells

import hf_slu
from hf_slu.corpora.manifest import write_manifest

TAGGED_ORDERS = 60
NETWORK = {"size": "small", "num_hidden_layers": 2}
AN4 = {"name": "an4", "data": "an4", "labels": "words", "epochs": 5}
TRANSCRIPTS = {"name": "transcripts", "data": "coffee", "labels": "words", "epochs": 15}
CONCEPTS: dict[str, Any] = {"name": "concepts", "data": "tagged", "epochs": 40}

# A chain starts from nothing or from an earlier one's model, so that no stage is trained twice.
CHAINS = {
    "alone": (None, [CONCEPTS]),
    "an4": (None, [AN4]),
    "an4, concepts": ("an4", [CONCEPTS]),
    "an4, transcripts": ("an4", [TRANSCRIPTS]),
    "an4, transcripts, concepts": ("an4, transcripts", [CONCEPTS]),
    "the same in star mode": ("an4, transcripts", [CONCEPTS | {"star": True}]),
    "the same with an added layer": ("an4, transcripts", [CONCEPTS | {"add_layers": 1}]),
    "transcripts, an4, concepts": (None, [TRANSCRIPTS, AN4, CONCEPTS]),
}


def orders(coffee: Path, split: str) -> list[dict]:
    rows = map(json.loads, (coffee / f"{split}.jsonl").read_text().splitlines())
    return [row | {"audio": str(coffee / row["audio"])} for row in rows]


def write_tagged_orders(coffee: Path, folder: Path) -> None:
    write_manifest(folder / "train.jsonl", orders(coffee, "train")[:TAGGED_ORDERS])
    write_manifest(folder / "validation.jsonl", orders(coffee, "validation"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    coffee = arguments.data / "coffee"
    work = arguments.work
    write_tagged_orders(coffee, work / "tagged")
    corpora = {"an4": arguments.data / "an4", "coffee": coffee, "tagged": work / "tagged"}

    print("| Chain | CER % | CVER on words % |\n|---|---|---|")
    for name, (start, (first, *later)) in CHAINS.items():
        recipe = {"corpora": corpora, "stages": [first | {"init": start and work / start}, *later]}
        hf_slu.train(recipe | ({} if start else {"network": NETWORK}), output=work / name)
        if [first, *later][-1]["data"] == "tagged":
            scores = hf_slu.score(coffee, hf_slu.predict(work / name, coffee, greedy=True), bootstrap=1000)
            print(f"| {name} | {concept_error_cells(scores)} |", flush=True)


if __name__ == "__main__":
    main()
