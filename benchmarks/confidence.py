"""Concept confidence on the coffee orders, clean and in kitchen noise, which fitting never hears.

Every measure is fitted on the validation split and its degraded copies, as `train` does it.

    HF_SLU_DATA=... python benchmarks/confidence.py MODEL [--measures frames search mlp lstm] [--time]
"""

import argparse
from dataclasses import replace

import numpy as np
import torch
from common.costs import timed
from common.intervals import Resamples
from common.paths import public_data
from inputs.sounds import PICOVOICE_DECIBELS, in_kitchen

from hf_slu import SLUPipeline
from hf_slu.confidence.concepts import ConceptConfidence, measures
from hf_slu.confidence.cross_fitting import nce
from hf_slu.corpora.data import load_split
from hf_slu.scoring.reliability import reliability
from hf_slu.workflows.fitting.trials import clean_trials, run_trials, trials

DRAWS = 1000


def describe(
    name: str, scores: np.ndarray, right: np.ndarray, groups: np.ndarray, baseline: np.ndarray | None = None
) -> None:
    figures = {
        "NCE": lambda at: nce(right[at], scores[at]),
        "calibration error": lambda at: reliability(right[at], scores[at]).calibration_error,
    }
    if baseline is not None:
        figures["gain"] = lambda at: nce(right[at], scores[at]) - nce(right[at], baseline[at])
    resamples = Resamples(groups, DRAWS)
    print(f"{name:8}", ", ".join(f"{title} {resamples.describe(each, 3)}" for title, each in figures.items()))


def quality(slu: SLUPipeline, options: argparse.Namespace) -> None:
    layer = slu.model.config.num_hidden_layers
    fitting = trials(slu, load_split(public_data() / "coffee", "validation"), [layer])
    clean = clean_trials(slu, load_split(public_data() / "coffee", "test"))
    tested = run_trials(slu, clean + in_kitchen(clean, options.decibels), [layer])
    right = np.array([verdict for each in tested for verdict in each.concepts])
    groups = np.array([each.group for each in tested for _ in each.concepts])
    baseline = None
    print(f"{len(right)} concepts, {(~right).sum()} wrong")
    for name in options.measures:
        fitted, choice = ConceptConfidence.fit(fitting, {name: measures(layer)[name]})
        scores = np.concatenate([fitted.scores(each.evidence) for each in tested])
        describe(name, scores, right, groups, baseline)
        print(f"{'':8} cross-fitted on validation: {choice.nce[name]:.3f}")
        baseline = scores if baseline is None else baseline

    whole = [slu.parts.confidence.assess(each.evidence) for each in tested]
    right = np.array([each.is_right for each in tested])
    groups = np.array([each.group for each in tested])
    describe("results", np.array([each.score or 0 for each in whole]), right, groups)
    accepted = np.array([each.accepted for each in whole])
    print(f"{right.mean():.1%} right; {accepted.mean():.1%} accepted, {right[accepted].mean():.1%} of those")
    print(f"clean: {right[: len(clean)].mean():.1%} right, {accepted[: len(clean)].mean():.1%} accepted")


def added_time(slu: SLUPipeline) -> None:
    """In CPU time on one thread, taking turns so that the machine's load falls on both alike."""
    torch.set_num_threads(1)
    files = [row.audio.file for row in load_split(public_data() / "coffee", "test")]
    parts = slu.parts
    seconds = np.zeros((4, 2))
    for turn, choice in np.ndindex(seconds.shape):
        slu.parts = parts if choice else replace(parts, confidence=None)
        _, seconds[turn, choice] = timed(slu, files)
    without, with_it = seconds.min(0) * 1000 / len(files)
    print(f"{without:.1f} ms an order, and {with_it:.1f} ms with confidence: {with_it / without - 1:+.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="What `hf-slu train --data coffee` made.")
    parser.add_argument("--measures", nargs="+", default=list(measures(0)), help="The first is the baseline.")
    parser.add_argument("--decibels", type=int, nargs="+", default=PICOVOICE_DECIBELS)
    parser.add_argument("--time", action="store_true", help="Measure only the time that confidence adds.")
    options = parser.parse_args()
    pipeline = SLUPipeline.from_pretrained(options.model)
    if options.time:
        added_time(pipeline)
    else:
        quality(pipeline, options)
