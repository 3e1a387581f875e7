"""Word error detection against the calibrated posterior and the CRF; the effect of embeddings and prosody.

    HF_SLU_DATA=... python benchmarks/word_errors.py CORPUS MODEL [--compare]

CORPUS is an4 or coffee, and MODEL was trained on it. Detectors are fitted as `train` fits them: on validation
and on copies of it in synthetic noise. They are scored on the test split, clean and in real kitchen noise,
pooled. `--compare` needs gensim, and downloads MiniLM.
"""

import argparse
import time
from itertools import chain

import numpy as np
from cached_scores import in_noise, kitchen_noise, public_data

from hf_slu import SLUPipeline
from hf_slu.confidence.cross_fitting import nce
from hf_slu.confidence.words import WordConfidence, WordSettings
from hf_slu.confidence.words.decoded import labelled_passages
from hf_slu.confidence.words.embeddings import embed
from hf_slu.confidence.words.vectors import WordVectors
from hf_slu.corpora.data import load_split
from hf_slu.scoring.reliability import reliability
from hf_slu.workflows.fitting.trials import clean_trials, run_trials, trials

DECIBELS = (18, 12, 6)
EMBEDDINGS = {"CBOW": "cbow", "skip-gram": "skipgram", "MiniLM": "sentence-transformers/all-MiniLM-L6-v2"}
RESAMPLES = 1000


class Truth:
    """Which test words are right. Intervals resample whole recordings, with all their noisy copies."""

    def __init__(self, right, groups):
        self.right = np.asarray(right)
        self._groups = np.unique(groups, return_inverse=True)[1]
        size = self._groups.max() + 1
        self._draws = np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), RESAMPLES)
        print(f"\n{len(self.right)} test words, {(~self.right).sum()} wrong\n")
        print("| Detector | NCE | Precision | Recall | Misclassified | ECE |\n|---|---|---|---|---|---|")

    def _resampled(self, scores):
        """Give the NCE and the number of misclassified words of each resample."""
        likelihoods = np.log(np.where(self.right, scores, 1 - scores).clip(1e-7))
        columns = (self.right, ~self.right, likelihoods, (scores >= 0.5) != self.right)
        hits, misses, likelihood, mistakes = (self._draws @ np.bincount(self._groups, c) for c in columns)
        entropy = -hits * np.log(hits / (hits + misses)) - misses * np.log(misses / (hits + misses))
        return 1 + likelihood / entropy, mistakes

    def report(self, name, scores):
        flagged, (nces, mistakes) = scores < 0.5, self._resampled(scores)
        found = (flagged & ~self.right).sum()
        cells = (
            name,
            f"{nce(self.right, scores):.3f} {_interval(nces, 2)}",
            f"{found / max(flagged.sum(), 1):.0%}",
            f"{found / (~self.right).sum():.0%}",
            f"{(flagged == self.right).sum()} {_interval(mistakes, 0)}",
            f"{reliability(self.right, scores).calibration_error:.1%}",
        )
        print(f"| {' | '.join(cells)} |", flush=True)
        return scores

    def compare(self, name, first, second):
        nces, mistakes = np.subtract(self._resampled(first), self._resampled(second))
        print(f"{name}: NCE {_interval(nces, 3)}, misclassified {_interval(mistakes, 0)}")


def _interval(draws, decimals):
    return "[{:.{n}f}, {:.{n}f}]".format(*np.quantile(draws, [0.025, 0.975]), n=decimals)


def tried_in_kitchen(slu, rows):
    clean, noise = clean_trials(slu, rows), kitchen_noise()
    noisy = [t._replace(samples=in_noise(t.samples, noise, db, t.row.id)) for db in DECIBELS for t in clean]
    return run_trials(slu, clean), run_trials(slu, noisy)


def scores_of(detector, judged):
    return np.concatenate([detector.scores(each.evidence) for each in judged])


def targets(fitting, clean, noisy):
    test = clean + noisy
    truth = Truth([*chain(*(each.words for each in test))], [each.group for each in test for _ in each.words])
    truth.report(
        "Weakest letter, uncalibrated", np.array([w.probability for t in test for w in t.evidence.best.words])
    )
    scores = {
        method: truth.report(method, scores_of(WordConfidence.fit(fitting, WordSettings(method)), test))
        for method in ("posterior", "crf", "logistic", "network")
    }
    began = time.process_time()
    default = WordConfidence.fit(fitting)
    seconds = time.process_time() - began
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


def comparisons(fitting, test, text):
    """Embeddings are compared without prosody, as in the paper."""
    labelled = labelled_passages(fitting)
    truth = Truth([*chain(*(each.words for each in test))], [each.group for each in test for _ in each.words])

    def report(name, settings, vectors=None):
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


def added_time(slu, detector, clean):
    """Each score follows a prediction, as in use, so that it meets the same cold caches."""
    predicting = scoring = 0.0
    for evidence in (each.evidence for each in clean):
        began = time.process_time()
        slu(evidence.samples)
        predicted = time.process_time()
        detector.scores(evidence)
        predicting = predicting + predicted - began
        scoring = scoring + time.process_time() - predicted
    print(f"Scoring takes {1000 * scoring / len(clean):.2f} ms, {scoring / predicting:.1%} of a prediction")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", choices=["an4", "coffee"])
    parser.add_argument("model")
    parser.add_argument("--compare", action="store_true")
    options = parser.parse_args()
    slu = SLUPipeline.from_pretrained(options.model)
    data = public_data() / options.corpus
    fitting = trials(slu, load_split(data, "validation"))
    clean, noisy = tried_in_kitchen(slu, load_split(data, "test"))
    added_time(slu, targets(fitting, clean, noisy), clean)
    if options.compare:
        comparisons(fitting, clean + noisy, [row.text.words for row in load_split(data, "train")])


if __name__ == "__main__":
    main()
