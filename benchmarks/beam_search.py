"""The beam search against pyctcdecode with kenlm, on the same frame scores and the same ARPA file.

    HF_SLU_DATA=... python benchmarks/beam_search.py [--coffee MODEL] [--slurp]

MODEL was trained on the coffee orders. For an open vocabulary, wav2vec2 hears SLURP's sentences as espeak-ng
says them. Each search is tuned on validation, by the same procedure. Times are those of one core.
"""

import argparse
import gzip
import json
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from common.cache import frame_scores
from common.costs import timed
from common.paths import public_data
from inputs.voices import voiced
from peers.pyctcdecode_search import pyctcdecode_search

from hf_slu import SLUPipeline
from hf_slu.audio.voices import espeak_voices
from hf_slu.corpora.data import load_split
from hf_slu.decoding.arpa import read_arpa, write_arpa
from hf_slu.decoding.decoder import Decoder
from hf_slu.decoding.greedy import FrameScores, decode_greedily
from hf_slu.decoding.hypothesis import Hypothesis
from hf_slu.decoding.kneser_ney import estimate
from hf_slu.decoding.learning import imported_model
from hf_slu.decoding.tuning import TuningCase, measure, tune
from hf_slu.model.loading import SpeechModel
from hf_slu.model.recognisers import load_recogniser
from hf_slu.scoring.error_rates import Edits
from hf_slu.text.normalization import normalize
from hf_slu.text.tagged import TaggedText
from hf_slu.workflows.fitting.decoder import hear, searches

RECOGNISER = "facebook/wav2vec2-base-960h"
SLURP_SENTENCES = {"devel": 30, "test": 60}


def best_of(decoder: Decoder, scores: FrameScores) -> Hypothesis:
    return decoder.decode(scores)[0]


def report(name: str, decode: Callable[[FrameScores], Hypothesis], recordings: Sequence[TuningCase]) -> None:
    heard, seconds = timed(lambda: [decode(scores).text for _, scores in recordings])
    milliseconds = 1000 * seconds / len(heard)
    words, _, values = Edits.between([reference for reference, _ in recordings], heard)
    cver = f", CVER {values.rate:.1%} of {values.reference_length}" if values.reference_length else ""
    print(
        f"  {name:<12}{milliseconds:7.2f} ms each, WER {words.rate:.1%} of {words.reference_length}{cver}",
        flush=True,
    )


def compare(
    model: SpeechModel,
    sentences: Sequence[Sequence[str]],
    order: int,
    validation: Sequence[TuningCase],
    test: Sequence[TuningCase],
) -> None:
    tokenizer = model.tokenizer
    depth = model.network.config.max_depth
    with tempfile.TemporaryDirectory() as folder:
        write_arpa(estimate(sentences, order), arpa := Path(folder, "model.arpa"))
        (ours,) = searches(model, [imported_model(read_arpa(arpa), None, tokenizer.labels, None)])
        theirs = pyctcdecode_search(arpa, model)
    report("greedy", lambda scores: decode_greedily(scores, tokenizer.symbols, depth), test)
    for name, search in (("hf_slu", ours), ("pyctcdecode", theirs)):
        tuned = tune(measure(search, validation), validation, {}).decoder
        report(name, partial(best_of, tuned), test)


def coffee(folder: str, split: str) -> None:
    slu = SLUPipeline.from_pretrained(folder)
    model = SpeechModel(slu.model, slu.tokenizer, slu.feature_extractor)
    data = public_data() / "coffee"
    train = load_split(data, "train")
    validation, test = (hear(model, load_split(data, name)) for name in ("validation", split))
    print("coffee")
    if own := slu.parts.language_model:
        own.decode(validation[0].scores)  # The first call loads the compiled search.
        report("as trained", partial(best_of, own), test)
    compare(model, [list(row.text.tokens(shared_closer=True)) for row in train], 5, validation, test)


def slurp() -> None:
    model = load_recogniser(RECOGNISER, "en")
    slu = SLUPipeline(model.network, model.tokenizer, model.feature_extractor)
    voices = espeak_voices(8, seed=0)

    def lines(name: str) -> list[str]:
        with gzip.open(public_data() / "slurp" / name, "rt") as file:
            return file.read().splitlines()

    def spoken(sentence: str) -> TaggedText:
        return normalize(TaggedText(tuple(sentence.split())), "en")

    splits = []
    for split, count in SLURP_SENTENCES.items():
        rows = lines(f"{split}.jsonl.gz")
        texts = [spoken(json.loads(row)["sentence"]) for row in rows[:: len(rows) // count][:count]]
        clips = (voiced(text, "en", voices[index % len(voices)]) for index, text in enumerate(texts))
        splits.append(
            [TuningCase(t, frame_scores(slu, RECOGNISER, clip)) for t, clip in zip(texts, clips, strict=True)]
        )
    print("SLURP")
    compare(model, [spoken(line).words for line in lines("lm.txt.gz")], 4, *splits)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--coffee", metavar="MODEL")
    parser.add_argument("--slurp", action="store_true")
    parser.add_argument("--split", default="test", help="Of the coffee orders.")
    options = parser.parse_args()
    if options.coffee:
        coffee(options.coffee, options.split)
    if options.slurp:
        slurp()
