"""`adapt` from 20 tagged SNIPS sentences an intent, against its own recogniser followed by a CRF.

    HF_SLU_DATA=... python benchmarks/few_examples.py [--split test] [--sentences 15]

The test sentences are voiced by Piper. Needs python-crfsuite.
"""

import argparse
import random
import tempfile
from collections import Counter, defaultdict

import pycrfsuite
from cached_scores import adapted, frame_scores, public_data, samples_of, understand, voiced

from hf_slu.corpora.data import load_split
from hf_slu.decoding.greedy import decode_greedily
from hf_slu.model.recognisers import load_recogniser
from hf_slu.scoring.fillers import labelled_words
from hf_slu.text.spoken import Spoken
from hf_slu.text.tagged import Concept, TaggedText
from hf_slu.text.transforms import LabelTransform
from hf_slu.workflows.adapt import DEFAULT_BASE
from hf_slu.workflows.fitting.lessons import Lesson

EXAMPLES_AN_INTENT = 20


def draw(split, count, seed):
    by_intent = defaultdict(list)
    for row in load_split(public_data() / "snips", split):
        by_intent[row.intent].append(row)
    return [row for rows in by_intent.values() for row in random.Random(seed).sample(rows, count)]


class Crf:
    """The usual features: a window of words, affixes and bigrams."""

    def __init__(self, texts):
        trainer = pycrfsuite.Trainer(verbose=False, params={"c1": 0.01, "c2": 0.01, "max_iterations": 100})
        for text in texts:
            tags = ["O"] * len(text.words)
            for label, start, stop, _, _ in text.concepts:
                tags[start:stop] = [f"B{label}"] + [f"I{label}"] * (stop - start - 1)
            trainer.append(self._features(text.words), tags)
        self._tagger = pycrfsuite.Tagger()
        with tempfile.TemporaryDirectory() as folder:
            trainer.train(f"{folder}/crf")
            self._tagger.open(f"{folder}/crf")

    def tag(self, words):
        concepts = []
        for index, tag in enumerate(self._tagger.tag(self._features(words))):
            if tag[0] == "I" and concepts and (concepts[-1].label, concepts[-1].stop) == (tag[1:], index):
                concepts[-1] = concepts[-1]._replace(stop=index + 1)
            elif tag != "O":
                concepts.append(Concept(tag[1:], index, index + 1))
        return TaggedText(tuple(words), tuple(concepts))

    @staticmethod
    def _features(words):
        padded = ["^", "^", *words, "$", "$"]
        return [
            [
                "bias",
                *(f"{offset}={padded[index + offset]}" for offset in range(5)),
                *(f"pair{offset}={padded[index + offset : index + offset + 2]}" for offset in (1, 2)),
                *(f"prefix={word[:size]}" for size in (2, 3)),
                *(f"suffix={word[-size:]}" for size in (2, 3)),
            ]
            for index, word in enumerate(words)
        ]


def f1_report(references, hypotheses, examples):
    """A slot is right when its label and words are. It is seen if an example has that label and words."""
    seen = {slot for text in examples for slot in labelled_words(text)}
    right, total = Counter(), Counter()
    for reference, hypothesis in zip(references, hypotheses, strict=True):
        said = Counter(labelled_words(reference))
        found = Counter(labelled_words(hypothesis))
        for counter, slots in ((right, said & found), (total, said + found)):
            counter.update(
                kind for slot in slots.elements() for kind in ("all", "seen" if slot in seen else "unseen")
            )
    return {kind: round(200 * right[kind] / total[kind], 1) for kind in ("all", "seen", "unseen")}


def main(base, options, seed):
    """`seed` draws the examples."""
    examples = draw("train", EXAMPLES_AN_INTENT, seed)
    rows = draw(options.split, options.sentences, seed=99)
    slu = adapted(base, Lesson.of_rows(examples, base.tokenizer, LabelTransform()))
    spoken = Spoken("en", base.tokenizer.alphabet)
    known, references = ([spoken.text(row.text) for row in group] for group in (examples, rows))
    clips = list(map(voiced, references))
    crf = Crf(known)
    results = [understand(slu, options.base, clip) for clip in clips]
    transcripts = [
        decode_greedily(frame_scores(slu, options.base, clip), base.tokenizer.symbols, 1) for clip in clips
    ]
    print("slot F1 on", len(rows), "sentences, with draw", seed)
    print("  adapt          ", f1_report(references, [TaggedText.parse(r["text"]) for r in results], known))
    print("  recogniser, CRF", f1_report(references, [crf.tag(t.text.words) for t in transcripts], known))
    print("right intents:", sum(r["intent"] == row.intent for r, row in zip(results, rows, strict=True)))
    print("turned away:", sum(not result["accepted"] for result in results))
    others = [samples_of(row.audio) for row in load_split(public_data() / "an4", "validation")]
    found = sum(bool(understand(slu, options.base, clip)["concepts"]) for clip in others)
    print(f"off topic: a concept in {found} of AN4's {len(others)} validation clips")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", default="test")
    parser.add_argument("--sentences", type=int, default=15, help="To test, for each intent.")
    parser.add_argument("--draws", type=int, default=3, help="Of the examples.")
    parser.add_argument("--base", default=DEFAULT_BASE)
    options = parser.parse_args()
    base = load_recogniser(options.base, "en")
    for seed in range(options.draws):
        main(base, options, seed)
