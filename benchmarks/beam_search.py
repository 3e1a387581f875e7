"""The beam search against pyctcdecode with kenlm, on the same frame scores and the same ARPA file.

    HF_SLU_DATA=... python benchmarks/beam_search.py [--coffee MODEL] [--slurp]

MODEL was trained on the coffee orders. For an open vocabulary, wav2vec2 hears SLURP's sentences as espeak-ng
says them. Each search is tuned on validation, by the same procedure. Times are those of one core.
"""

import argparse
import gzip
import json
import tempfile
import time
from pathlib import Path
from unittest import mock

from cached_scores import frame_scores, public_data, voiced

from hf_slu import SLUPipeline
from hf_slu.audio.voices import espeak_voices
from hf_slu.corpora.data import load_split
from hf_slu.decoding.arpa import read_arpa, write_arpa
from hf_slu.decoding.greedy import decode_greedily
from hf_slu.decoding.kenlm_search import KenLMSearch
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


def report(name, decode, recordings):
    start = time.process_time()
    pairs = [(reference, decode(scores).text) for reference, scores in recordings]
    milliseconds = 1000 * (time.process_time() - start) / len(pairs)
    words, _, values = Edits.between(*zip(*pairs, strict=True))
    cver = f", CVER {values.rate:.1%} of {values.reference_length}" if values.reference_length else ""
    print(
        f"  {name:<12}{milliseconds:7.2f} ms each, WER {words.rate:.1%} of {words.reference_length}{cver}",
        flush=True,
    )


def compare(model, sentences, order, validation, test):
    tokenizer = model.tokenizer
    depth = model.network.config.max_depth
    with tempfile.TemporaryDirectory() as folder:
        write_arpa(estimate(sentences, order), arpa := Path(folder, "model.arpa"))
        ngrams = read_arpa(arpa)
        (ours,) = searches(model, [imported_model(ngrams, None, tokenizer.labels, None)])
        with mock.patch("hf_slu.decoding.kenlm_search.kenlm_vocabulary", lambda _: ngrams.vocabulary):
            theirs = KenLMSearch(arpa, tokenizer, depth)
    report("greedy", lambda scores: decode_greedily(scores, tokenizer.symbols, depth), test)
    for name, search in (("hf_slu", ours), ("pyctcdecode", theirs)):
        tuned = tune(measure(search, validation), validation, {}).decoder
        report(name, lambda scores, tuned=tuned: tuned.decode(scores)[0], test)


def coffee(folder, split):
    slu = SLUPipeline.from_pretrained(folder)
    model = SpeechModel(slu.model, slu.tokenizer, slu.feature_extractor)
    train, validation, test = (
        load_split(public_data() / "coffee", name) for name in ("train", "validation", split)
    )
    validation, test = hear(model, validation), hear(model, test)
    print("coffee")
    if own := slu.parts.language_model:
        own.decode(validation[0].scores)
        report("as trained", lambda scores: own.decode(scores)[0], test)
    compare(model, [list(row.text.tokens(shared_closer=True)) for row in train], 5, validation, test)


def slurp():
    model = load_recogniser(RECOGNISER, "en")
    slu = SLUPipeline(model.network, model.tokenizer, model.feature_extractor)
    voices = espeak_voices(8, seed=0)

    def lines(name):
        with gzip.open(public_data() / "slurp" / name, "rt") as file:
            return file.read().splitlines()

    def spoken(sentence):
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
