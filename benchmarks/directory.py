"""Accept or reject, with a large directory: each strategy's cost, and the time to load and to look up.

    pip install names ".[piper]"
    HF_SLU_DATA=... python benchmarks/directory.py [costs] [times] [--an4 MODEL] [--calls 2000]

The first run voices and hears 2,600 names, which takes 20 minutes of one core; later runs read the cache.
"""

import argparse
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from common.adapting import adapted_to_domain
from common.cache import hear
from common.costs import timed
from common.intervals import Resamples
from common.paths import public_data
from inputs import spoken_names
from inputs.sounds import PICOVOICE_DECIBELS, in_kitchen
from numpy.typing import ArrayLike

from hf_slu import SLUPipeline
from hf_slu.confidence.assessment import Confidence, Settings
from hf_slu.confidence.decision import Costs
from hf_slu.confidence.evidence import Evidence, Judged
from hf_slu.confidence.judging import judge
from hf_slu.confidence.words import WordConfidence
from hf_slu.corpora.data import load_split
from hf_slu.inference.hearing import Heard
from hf_slu.inference.parts import Parts
from hf_slu.inference.stretches import decode_stretches
from hf_slu.model.loading import SpeechModel
from hf_slu.model.recognisers import load_recogniser
from hf_slu.text.tagged import TaggedText
from hf_slu.workflows.fitting.trials import clean_trials, run_trials, trials

BASE = "facebook/wav2vec2-base-960h"
COSTS = Costs(false_accept=10, false_reject=1)
NAMES = 120_000
METHODS = ("threshold", "tree", "neighbours", "auto")
TIMED_CALLS = 200
DRAWS = 2000


def directory_model(base: SpeechModel, entries: Iterable[str]) -> SLUPipeline:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "names.txt").write_text("\n".join(entries))
        (path := Path(folder, "domain.yaml")).write_text(
            "expressions: {call: [$name]}\nslots: {name: names.txt}"
        )
        return adapted_to_domain(base, path, "en")[1]


def asking_for(name: str) -> TaggedText:
    return TaggedText.parse(f"<name> {name} </name>")


def judged_calls(slu: SLUPipeline, calls: Iterable[spoken_names.Call]) -> Iterator[Judged]:
    for group, call in enumerate(calls):
        heard = hear(slu, BASE, call.samples)
        (evidence,) = decode_stretches(heard, 0, slu.parts, slu.tokenizer, slu.model.config)
        verdicts = judge(asking_for(call.name), evidence.text)
        yield Judged(evidence, verdicts.words, verdicts.concepts, verdicts.same_concepts, group)


def fit(judged: Sequence[Judged]) -> dict[str, Confidence]:
    """The cache holds no hidden states, so the probes are not among the measures tried."""
    words = WordConfidence.fit(judged)
    settings = {method: Settings("search", costs=COSTS, decision=method) for method in METHODS}
    return {method: Confidence.fit(judged, each, 0, lambda _: words) for method, each in settings.items()}


def search_measures(evidence: Evidence) -> tuple[float, float]:
    """Give the best name's posterior, as log odds, and its margin over the next name."""
    if not evidence.text.concepts:
        return -np.inf, -np.inf
    found = evidence.decoder.decode(evidence.scores, 20, far=True)
    names = [[each.text.words_of(concept) for concept in each.text.concepts] for each in found]
    scores = np.array([each.score for each in found])
    same = np.array([name == names[0] for name in names])
    rivals = np.append(scores[~same], scores[0] - 25)
    return np.logaddexp.reduce(scores[same]) - np.logaddexp.reduce(rivals), scores[0] - rivals.max()


def cheapest_threshold(values: np.ndarray, right: ArrayLike) -> float:
    return min([np.inf, *np.unique(values)], key=lambda limit: COSTS.incurred(values >= limit, right).sum())


def verdicts_of(confidences: dict[str, Confidence], evidence: Evidence) -> list[bool]:
    """The methods share their scores, and reject alike what is off topic."""
    assessment = confidences["threshold"].assess(evidence)
    is_understood = assessment.score is not None and not assessment.is_off_topic
    return [
        is_understood and each.decision.accepts(evidence, assessment.score) for each in confidences.values()
    ]


def compare(confidences: dict[str, Confidence], fitting: Sequence[Judged], test: Iterable[Judged]) -> None:
    seen = np.array([search_measures(each.evidence) for each in fitting]).T
    rows = [
        (each.is_right, each.group, search_measures(each.evidence), verdicts_of(confidences, each.evidence))
        for each in test
    ]
    right, groups, unseen, verdicts = (np.array(column).T for column in zip(*rows, strict=True))
    print(f"{len(fitting)} calls to fit and {len(right)} to test, of which {right.mean():.1%} are right")
    decisions = {"accept every name": np.isfinite(unseen[0]), "reject all": np.zeros_like(right)}
    for name, old, new in zip(("posterior", "margin"), seen, unseen, strict=True):
        decisions[name] = new >= cheapest_threshold(old, [each.is_right for each in fitting])
        decisions[f"{name}, tuned on test"] = new >= cheapest_threshold(new, right)
    report(decisions | dict(zip(confidences, verdicts, strict=True)), right, groups)
    for method, confidence in confidences.items():
        print(f"\n{method}:\n{confidence.decision.describe()}")
    print("\nThe default's curve on the fitting calls: threshold, false accepts, false rejects")
    print(np.round(confidences["auto"].decision.curve[::10], 3))


def report(decisions: dict[str, np.ndarray], right: np.ndarray, groups: np.ndarray) -> None:
    """Costs are for 100 calls."""
    resamples = Resamples(groups, DRAWS)
    costs = {name: 100 * COSTS.incurred(accepted, right) for name, accepted in decisions.items()}

    def with_interval(each: np.ndarray) -> str:
        return resamples.describe(lambda at: each[at].mean(), 1)

    print(f"\n{'':<26}{'false accepts':<15}{'false rejects':<15}{'cost':<26}less the default's")
    for name, accepted in decisions.items():
        errors = f"{(accepted & ~right).mean():<15.1%}{(~accepted & right).mean():<15.1%}"
        print(
            f"{name:<26}{errors}{with_interval(costs[name]):<26}{with_interval(costs[name] - costs['auto'])}"
        )


def times(slu: SLUPipeline, confidence: Confidence, heard: Sequence[Heard]) -> None:
    """CPU time. Loading is that of the parts, without the network; the first look-up may build an index."""
    with tempfile.TemporaryDirectory() as folder:
        replace(slu.parts, confidence=confidence).save(Path(folder), config := slu.model.config)
        folders = {name: Path(folder, name) for name in config.parts}
        parts, seconds = timed(Parts.load, folders, slu.tokenizer, config)
        print(f"load {seconds:.2f} s")
    for title, chosen in (("look-up", parts), ("without confidence", replace(parts, confidence=None))):
        taken = 1000 * np.array([timed(slu.postprocess, each, chosen)[1] for each in heard])
        usual, slow = taken.mean(), np.quantile(taken, 0.95)
        print(f"  {title}: mean {usual:.1f} ms, 95% within {slow:.1f}, longest {taken.max():.0f}")


def spelled_names(model: str) -> None:
    """Fit as `calibrate` does on AN4's validation split; test clean and at each level of kitchen noise."""
    slu = directory_model(load_recogniser(model, "en"), map(" ".join, spoken_names.single_names()))
    validation, test = (
        [
            replace(row, text=asking_for(row.text.transcript), intent=None)
            for row in load_split(public_data() / "an4", split)
            if row.intent.endswith("-name")
        ]
        for split in ("validation", "test")
    )
    clean = clean_trials(slu, test)
    fitting = trials(slu, validation)
    compare(fit(fitting), fitting, run_trials(slu, clean + in_kitchen(clean, PICOVOICE_DECIBELS)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help="costs, times")
    parser.add_argument("--an4", metavar="MODEL", help="a model trained on AN4, to hear its spelled names")
    parser.add_argument("--calls", type=int, default=spoken_names.TEST_CALLS)
    options = parser.parse_args()
    if options.an4:
        spelled_names(options.an4)
    if not (parts := options.parts or ([] if options.an4 else ["costs", "times"])):
        return
    base = load_recogniser(BASE, "en")
    entries = spoken_names.people(NAMES)
    slu = directory_model(base, entries)
    confidences = fit(fitting := list(judged_calls(slu, spoken_names.fitting_calls(entries))))
    if "costs" in parts:
        compare(confidences, fitting, judged_calls(slu, spoken_names.test_calls(entries, options.calls)))
    if "times" in parts:
        heard = [hear(slu, BASE, call.samples) for call in spoken_names.test_calls(entries, TIMED_CALLS)]
        for count in (NAMES, 10 * NAMES):
            print(f"{count:,} names: ", end="")
            sized = slu if count == NAMES else directory_model(base, spoken_names.people(count))
            times(sized, confidences["auto"], heard)


if __name__ == "__main__":
    main()
