"""A tagger on SNIPS: its slot F1, and its speed through `predict`, beside a plain CRFsuite tagger.

    python benchmarks/tagger.py DATA WORK [--method network] [--encoder NAME] [--epochs N] [--peer]

A tagger that is already in WORK is not trained again. Times are CPU times: set OMP_NUM_THREADS=1.
"""

import argparse
import json
import time
from pathlib import Path

import pycrfsuite

import hf_slu
from hf_slu.corpora.data import load_split
from hf_slu.tagger.levels import from_levels, to_levels
from hf_slu.text.normalization import normalize
from hf_slu.text.tagged import TaggedText


def timed(function, *arguments, **options):
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def plain_features(words):
    around = ["", "", *(word.lower() for word in words), "", ""]
    return [
        [f"{offset}={around[at + offset]}" for offset in range(5)]
        + [f"^{word[:3].lower()}", f"${word[-3:].lower()}", f"T{word.istitle()}", f"D{word.isdigit()}"]
        for at, word in enumerate(words)
    ]


def train_peer(snips, file):
    trainer = pycrfsuite.Trainer("lbfgs", {"c2": 0.1, "max_iterations": 60}, verbose=False)
    for row in load_split(snips, "train"):
        trainer.append(plain_features(row.text.words), to_levels(row.text, "concatenated")["all"])
    trainer.train(str(file))


def predict_with_peer(file, manifest, output):
    """The same job as `predict`'s, but for values and the intent: a file in; concepts and scores out."""
    peer, rows = pycrfsuite.Tagger(), []
    peer.open(str(file))
    for row in load_split(manifest, "test"):
        labels = peer.tag(plain_features(row.text.words))
        text = TaggedText(row.text.words, tuple(from_levels([labels])))
        rows.append(
            {"id": row.id, "text": str(text), "score": min(map(peer.marginal, labels, range(len(labels))))}
        )
    output.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return rows


def report(name, predict, snips, work, many):
    heard = [{"id": row.id, "text": str(normalize(row.text, "en"))} for row in load_split(snips, "test")]
    (work / "heard.jsonl").write_text("".join(json.dumps(row) + "\n" for row in heard))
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


def main():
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
            print(f"The peer trained in {timed(train_peer, snips, peer)[1]:.0f} s")
        report("CRFsuite", lambda manifest: predict_with_peer(peer, manifest, output), snips, work, many)


if __name__ == "__main__":
    main()
