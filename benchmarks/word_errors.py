"""Word error detection against the calibrated posterior and the CRF; the effect of embeddings and prosody.

    HF_SLU_DATA=... python benchmarks/word_errors.py CORPUS MODEL [--compare]

CORPUS is an4 or coffee, and MODEL was trained on it. Detectors are fitted as `train` fits them: on validation
and on copies of it in synthetic noise. They are scored on the test split, clean and in real kitchen noise,
pooled. `--compare` needs gensim, and downloads MiniLM.
"""

import argparse
from collections.abc import Sequence
from itertools import chain

import numpy as np
from common.costs import timed
from common.paths import public_data
from common.word_truth import Truth
from inputs.sounds import in_kitchen

from hf_slu import SLUPipeline
from hf_slu.confidence.cross_fitting import nce
from hf_slu.confidence.evidence import Judged
from hf_slu.confidence.words import WordConfidence, WordSettings
from hf_slu.confidence.words.decoded import labelled_passages
from hf_slu.confidence.words.embeddings import embed
from hf_slu.confidence.words.vectors import WordVectors
from hf_slu.corpora.data import load_split
from hf_slu.workflows.fitting.trials import clean_trials, run_trials, trials

DECIBELS = (18, 12, 6)
EMBEDDINGS = {"CBOW": "cbow", "skip-gram": "skipgram", "MiniLM": "sentence-transformers/all-MiniLM-L6-v2"}


def truth_of(judged: Sequence[Judged]) -> Truth:
    right = [verdict for each in judged for verdict in each.words]
    return Truth(right, [each.group for each in judged for _ in each.words])


def scores_of(detector: WordConfidence, judged: Sequence[Judged]) -> np.ndarray:
    return np.concatenate([detector.scores(each.evidence) for each in judged])


def compare_detectors(fitting: list[Judged], clean: list[Judged], noisy: list[Judged]) -> WordConfidence:
    test = clean + noisy
    truth = truth_of(test)
    truth.report(
        "Weakest letter, uncalibrated", np.array([w.probability for t in test for w in t.evidence.best.words])
    )
    scores = {
        method: truth.report(method, scores_of(WordConfidence.fit(fitting, WordSettings(method)), test))
        for method in ("posterior", "crf", "logistic", "network")
    }
    default, seconds = timed(WordConfidence.fit, fitting)
    ours = truth.report(f"default: {default.method}", scores_of(default, test))
    print(f"\nFitted on {sum(len(each.words) for each in fitting)} words in {seconds:.1f} s: {default.nce}")
    for baseline in ("posterior", "crf"):
        truth.compare(f"The default less the {baseline}", ours, scores[baseline])
    in_quiet = sum(len(each.words) for each in clean)
    for name, part in (("Clean", slice(in_quiet)), ("In noise", slice(in_quiet, None))):
        right = truth.right[part]
        figures = [nce(right, each[part]) or np.nan for each in (ours, scores["posterior"])]
        print(
            f"{name}, {(~right).sum()} wrong: NCE {figures[0]:.3f}, against the posterior's {figures[1]:.3f}"
        )
    return default


def compare_features(fitting: list[Judged], test: list[Judged], text: Sequence[Sequence[str]]) -> None:
    """Embeddings are compared without prosody, as in the paper."""
    labelled = labelled_passages(fitting)
    truth = truth_of(test)

    def report(name: str, settings: WordSettings, vectors: WordVectors | None = None) -> np.ndarray:
        return truth.report(
            name, scores_of(WordConfidence.fit_passages(labelled, settings, (), vectors), test)
        )

    words = list(dict.fromkeys(chain(*(each.passage.words for each in labelled), *text)))
    embeddings = {name: embed(source, words, text) for name, source in EMBEDDINGS.items()}
    plain = WordSettings("network", prosody="none")
    one_hot, others = report("one-hot", plain), {}
    for name, vectors in embeddings.items():
        others[name] = report(name, plain, WordVectors.fused([vectors], "concatenation"))
    for fusion in ("concatenation", "pca", "autoencoder", "denoising"):
        others[fusion] = report(fusion, plain, WordVectors.fused(list(embeddings.values()), fusion))
    for prosody in ("timing", "pitch"):
        others[prosody] = report(f"one-hot, {prosody}", WordSettings("network", prosody=prosody))
    for prosody in ("none", "pitch"):
        report(f"crf, {prosody}", WordSettings("crf", prosody=prosody))
    print()
    for name, scores in others.items():
        truth.compare(f"{name} less one-hot", scores, one_hot)


def added_time(slu: SLUPipeline, detector: WordConfidence, clean: Sequence[Judged]) -> None:
    """Each score follows a prediction, as in use, so that it meets the same cold caches."""
    predicting = scoring = 0.0
    for evidence in (each.evidence for each in clean):
        predicting += timed(slu, evidence.samples)[1]
        scoring += timed(detector.scores, evidence)[1]
    print(f"Scoring takes {1000 * scoring / len(clean):.2f} ms, {scoring / predicting:.1%} of a prediction")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", choices=["an4", "coffee"])
    parser.add_argument("model")
    parser.add_argument("--compare", action="store_true")
    options = parser.parse_args()
    slu = SLUPipeline.from_pretrained(options.model)
    data = public_data() / options.corpus
    fitting = trials(slu, load_split(data, "validation"))
    test = clean_trials(slu, load_split(data, "test"))
    clean, noisy = run_trials(slu, test), run_trials(slu, in_kitchen(test, DECIBELS))
    added_time(slu, compare_detectors(fitting, clean, noisy), clean)
    if options.compare:
        compare_features(fitting, clean + noisy, [row.text.words for row in load_split(data, "train")])


if __name__ == "__main__":
    main()
