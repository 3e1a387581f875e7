"""A tagger on SNIPS: its slot F1, and its speed through `predict`, beside a plain CRFsuite tagger.

    python benchmarks/tagger.py DATA WORK [--method network] [--encoder NAME] [--epochs N] [--peer]

A tagger that is already in WORK is not trained again, so give each set of options its own WORK.
Times are CPU times: set OMP_NUM_THREADS=1.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

from common.costs import timed
from peers.crf import WRITTEN_CRF

import hf_slu
from hf_slu.corpora.data import load_split
from hf_slu.corpora.manifest import write_manifest
from hf_slu.text.normalization import normalize


def report(
    name: str, predict: Callable[[Path], list[dict]], snips: Path, work: Path, many: Path | None
) -> None:
    heard = [{"id": row.id, "text": str(normalize(row.text, "en"))} for row in load_split(snips, "test")]
    write_manifest(work / "heard.jsonl", heard)
    scores = hf_slu.score(snips, predict(snips / "test.jsonl"), bootstrap=1000)
    rows, seconds = timed(predict, work / "heard.jsonl")
    spoken = hf_slu.score(heard, rows)
    rows, seconds = timed(predict, many) if many else (rows, seconds)
    low, high = scores["intervals"]["f1"]
    print(
        f"{name}: slot F1 {scores['f1']:.2%} ({low:.1%}–{high:.1%}), {spoken['f1']:.2%} as heard; "
        f"intent accuracy {scores['intent_accuracy']}; {len(rows) / seconds:,.0f} sentences a second",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--method")
    parser.add_argument("--encoder")
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--peer", action="store_true")
    arguments = parser.parse_args()
    snips, work = arguments.data / "snips", arguments.work
    tagger = work / "tagger"
    peer = work / "peer.crfsuite"
    output = work / "predictions.jsonl"
    if not tagger.exists():
        options = {name: getattr(arguments, name) for name in ("method", "encoder", "epochs")}
        summary, seconds = timed(hf_slu.train_tagger, snips, tagger, **options)
        print(f"Trained in {seconds:.0f} s; F1 on validation: {summary['f1']}", flush=True)
    many = None if arguments.method or arguments.encoder else snips / "train.jsonl"  # A CRF is timed on more.
    report("hf_slu", lambda manifest: hf_slu.predict(tagger, manifest, output), snips, work, many)
    if arguments.peer:
        if not peer.exists():
            print(f"The peer trained in {timed(WRITTEN_CRF.train_on, snips, peer)[1]:.0f} s")
        report("CRFsuite", lambda manifest: WRITTEN_CRF.predict(peer, manifest, output), snips, work, many)


if __name__ == "__main__":
    main()
