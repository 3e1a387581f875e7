"""`adapt` from 20 tagged SNIPS sentences an intent, against its own recogniser followed by a CRF.

    HF_SLU_DATA=... python benchmarks/few_examples.py [--split test] [--sentences 15]

The test sentences are voiced by Piper. The CRF reads the recogniser's greedy transcript.
"""

import argparse
import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from common.adapting import adapted
from common.cache import frame_scores, understand
from common.paths import public_data
from inputs.sounds import samples_of
from inputs.voices import voiced
from peers.crf import SPOKEN_CRF

from hf_slu.corpora.data import load_split
from hf_slu.corpora.utterance import Utterance
from hf_slu.decoding.greedy import decode_greedily
from hf_slu.model.loading import SpeechModel
from hf_slu.model.recognisers import load_recogniser
from hf_slu.scoring.fillers import labelled_words
from hf_slu.text.spoken import Spoken
from hf_slu.text.tagged import TaggedText
from hf_slu.text.transforms import LabelTransform
from hf_slu.workflows.adapt import DEFAULT_BASE
from hf_slu.workflows.fitting.lessons import Lesson

EXAMPLES_AN_INTENT = 20


def draw(split: str, count: int, seed: int) -> list[Utterance]:
    by_intent = defaultdict(list)
    for row in load_split(public_data() / "snips", split):
        by_intent[row.intent].append(row)
    return [row for rows in by_intent.values() for row in random.Random(seed).sample(rows, count)]


def tagged_by_crf(examples: Sequence[TaggedText], transcripts: Sequence[TaggedText]) -> list[TaggedText]:
    with tempfile.TemporaryDirectory() as folder:
        SPOKEN_CRF.train(examples, model := Path(folder, "crf"))
        return [text for text, _ in SPOKEN_CRF.tag(model, transcripts)]


def f1_report(
    references: Sequence[TaggedText], hypotheses: Sequence[TaggedText], examples: Sequence[TaggedText]
) -> dict[str, float]:
    """A slot is right when its label and words are. It is seen if an example has that label and words."""
    seen = {slot for text in examples for slot in labelled_words(text)}
    right: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for reference, hypothesis in zip(references, hypotheses, strict=True):
        said = Counter(labelled_words(reference))
        found = Counter(labelled_words(hypothesis))
        for counter, slots in ((right, said & found), (total, said + found)):
            counter.update(
                kind for slot in slots.elements() for kind in ("all", "seen" if slot in seen else "unseen")
            )
    return {kind: round(200 * right[kind] / total[kind], 1) for kind in ("all", "seen", "unseen")}


def compare(base: SpeechModel, options: argparse.Namespace, seed: int) -> None:
    """`seed` draws the examples."""
    examples = draw("train", EXAMPLES_AN_INTENT, seed)
    rows = draw(options.split, options.sentences, seed=99)
    slu = adapted(base, Lesson.of_rows(examples, base.tokenizer, LabelTransform()))
    spoken = Spoken("en", base.tokenizer.alphabet)
    known, references = ([spoken.text(row.text) for row in group] for group in (examples, rows))
    clips = list(map(voiced, references))
    results = [understand(slu, options.base, clip) for clip in clips]
    transcripts = [
        decode_greedily(frame_scores(slu, options.base, clip), base.tokenizer.symbols, 1).text
        for clip in clips
    ]
    print("slot F1 on", len(rows), "sentences, with draw", seed)
    print("  adapt          ", f1_report(references, [TaggedText.parse(r["text"]) for r in results], known))
    print("  recogniser, CRF", f1_report(references, tagged_by_crf(known, transcripts), known))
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
        compare(base, options, seed)
