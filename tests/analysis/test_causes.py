from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_curve

import hf_slu
from hf_slu.analysis import breakdowns
from hf_slu.analysis.analysis import Analysis
from hf_slu.analysis.changes import Changes
from hf_slu.analysis.ledgers import System
from hf_slu.analysis.mistakes import Cause
from hf_slu.workflows.score.manifests import ManifestScorer
from hf_slu.workflows.score.rows import pair_rows, read_rows
from tagged_strategies import well_formed

TRIP = "to <city> new york </city> <day> monday </day> please"
STAR_MODE = {"label_transform": {"star": True}}


def system(references, predictions, **options):
    said, heard = read_rows(references, "test"), read_rows(predictions, "test", hypotheses=True)
    measures = ManifestScorer(said, **options).measure(heard)
    return System("system", said.utterances, pair_rows(said, heard), measures)


def causes(reference, prediction):
    mistakes = system([reference], [prediction]).ledgers["concept"].mistakes
    return ", ".join(f"{mistake.label} {mistake.cause.name}" for mistake in mistakes)


@pytest.mark.parametrize(
    ("prediction", "expected"),
    [
        (TRIP, ""),
        ("to <city> new fork </city> <day> monday </day> please", "city MISHEARD"),
        ("to <city> new uh york </city> <day> monday </day> please", "city MISHEARD"),
        ("to <city> new york uh </city> <day> monday </day> please", "city MISHEARD"),
        ("to <city> new york </city> money please", "day MISHEARD"),
        ("to <city> new york </city> <day> monday </day> <city> leeds </city>", "city MISHEARD"),
        ("to <city> new york </city> please", "day UNHEARD"),
        ("to <city> new york money </city> please", "city MISHEARD, day MISHEARD"),
        ("<city> to new york </city> <day> monday </day> please", "city SHIFTED"),
        ("to <city> new </city> <day> york monday </day> please", "city SHIFTED, day SHIFTED"),
        ("to <city> new york monday </city> please", "city ABSORBED, day ABSORBED"),
        ("to <city> new </city> <city> york </city> <day> monday </day> please", "city SPLIT, city SPLIT"),
        ("to <city> new york > monday > please", "day NO_OPENER"),
        ("to-the <city> new york </city> monday </day> please", "day NO_OPENER"),
        ("to > <city> new york </city> monday please", "day UNTAGGED"),
        ("to <state> new york </state> <day> monday </day> please", "city WRONG_LABEL"),
        ("to <city> new york </city> <day> monday </day> <tone> please </tone>", "tone NEEDLESS"),
        (
            "to <city> new fork </city> <day> monday </day> <tone> please </tone>",
            "city MISHEARD, tone NEEDLESS",
        ),
        (
            "to <city> new york </city> <day> sunday </day> <tone> please </tone>",
            "day MISHEARD, tone NEEDLESS",
        ),
        ("to <city> new york </city> monday <tone> please </tone>", "day UNTAGGED"),
    ],
)
def test_each_error_has_its_cause(prediction, expected):
    assert causes(TRIP, prediction) == expected


def test_garbled_words_make_no_confusion_of_labels():
    assert not breakdowns.confusions(
        system([TRIP], ["to <city> new yolk money </city> please"]).ledgers["concept"]
    )


def test_right_words_may_have_a_wrong_value():
    said, heard = ({"text": "<n> a dozen </n>", "concepts": [{"value": value}]} for value in ("12", "10"))
    assert causes(said, heard) == "n WRONG_VALUE"


def test_of_two_equal_concepts_the_one_that_is_missing_is_blamed():
    (mistake,) = system(["<n> two </n> by <n> two </n>"], ["<n> two </n> by too"]).ledgers["concept"].mistakes
    assert (mistake.expected.position, mistake.cause) == (1, Cause.MISHEARD)


@pytest.mark.parametrize(
    ("prediction", "expected"),
    [
        ("<who> ada <last> king </last> </who>", "first UNTAGGED"),
        ("<first> ada </first> <last> king </last>", "who UNTAGGED"),
        ("<org> <first> ada </first> <last> king </last> </org>", "who WRONG_LABEL"),
        ("<who> <first> ada king </first> </who>", "first ABSORBED, last ABSORBED"),
    ],
)
def test_a_concept_is_not_confused_with_those_around_or_inside_it(prediction, expected):
    assert causes("<who> <first> ada </first> <last> king </last> </who>", prediction) == expected


@pytest.mark.parametrize(
    ("prediction", "expected"),
    [
        ("* <city> new york </city> <day> monday </day> *", ""),
        ("* <city> new york </city> *", "day UNDER_A_STAR"),
        ("* <city> york </city> <day> monday </day> *", "city UNDER_A_STAR"),
        ("* <city> new york </city> <day> monday please </day>", "day UNDER_A_STAR"),
        ("* <city> new fork </city> <day> monday </day> *", "city MISHEARD"),
        ("* <city> new york monday </city> *", "city ABSORBED, day ABSORBED"),
    ],
)
def test_words_under_a_star_are_not_called_misheard(prediction, expected):
    assert causes(TRIP, {"text": prediction, **STAR_MODE}) == expected


@settings(max_examples=50)
@given(st.lists(st.tuples(well_formed(), well_formed(), well_formed()), min_size=1, max_size=3))
def test_counts_are_those_of_score(rows):
    references, predictions, others = ([*side, TRIP] for side in zip(*rows, strict=True))
    analysis = Analysis(system(references, predictions), system(references, others))
    scores = hf_slu.score(references, predictions, by_label=True)
    concepts, words = analysis.ledgers
    assert len(concepts.mistakes) == scores["counts"]["cver"]["errors"]
    assert len(words.mistakes) == scores["counts"]["wer"]["errors"]
    rates = {row.label: row.counts.rate for row in breakdowns.by_label(concepts)}
    assert rates.items() <= {label: each["cver"] for label, each in scores["by_label"].items()}.items()
    changes = Changes.between(concepts, analysis.baseline.ledgers["concept"])
    assert len(changes.broken) - len(changes.fixed) == len(concepts.mistakes) - len(changes.baseline.mistakes)


def test_unseen_values_are_counted_apart_and_named_first_when_they_stand_out():
    references = ["<city> leeds </city>"] * 10 + ["<city> hull </city>"] * 6
    predictions = references[:9] + ["leeds"] + ["<city> hall </city>"] * 4 + ["<ship> hull </ship>"] * 2
    analysis = Analysis(system(references, predictions, train=["<city> Leeds </city> <ship> hull </ship>"]))
    seen, unseen = breakdowns.seen_and_unseen(analysis.task)
    assert (seen.counts.rate, unseen.counts.rate) == (0.1, analysis.scores["unseen_error_rate"]) == (0.1, 1)
    assert (unseen.label_only, unseen.value_only) == (4, 2)
    assert [(finding.title, finding.errors.size) for finding in analysis.findings[:2]] == [
        ("Values that training lacks", 6),
        ("Misheard words", 4),
    ]


@pytest.mark.parametrize(("wrong", "named"), [(range(9), ["ann"]), ([*range(5), *range(10, 25)], [])])
def test_a_speaker_is_named_only_if_the_errors_gather_there(wrong, named):
    references = [{"text": "<n> one </n>", "speaker": "ann" if row < 10 else "bob"} for row in range(100)]
    predictions = ["won" if row in wrong else "<n> one </n>" for row in range(100)]
    assert [f.subject for f in Analysis(system(references, predictions)).findings if f.subject] == named


def test_the_curve_is_that_of_scikit_learn():
    rng = np.random.default_rng(0)
    scores = rng.random(120).round(1)
    right = rng.random(120) < scores**0.3
    predictions = [
        {"text": f"<n> {'one' if is_right else 'won'} </n>", "concepts": [{"score": score}]}
        for is_right, score in zip(right, scores.tolist(), strict=True)
    ]
    confidence = Analysis(system(["<n> one </n>"] * 120, predictions)).confidence
    precision, recall, thresholds = precision_recall_curve(right, scores)
    expected = np.stack([thresholds, precision[:-1], recall[:-1] * right.mean()], 1)[::-1]
    assert np.array(confidence.curve) == pytest.approx(expected)
    assert confidence.choices[1].least == thresholds[precision[:-1] >= 0.9].min()


def test_two_systems_are_told_apart_concept_by_concept():
    new = ["to <city> new york </city> money please", "to <city> new fork </city> <day> monday </day>"]
    old = ["to new york <day> monday </day> please", "to <city> newark </city> <day> monday </day>"]
    changes = Analysis(system([TRIP] * 2, new), system([TRIP] * 2, old)).contrast.changes
    assert [(m.row, m.label) for m in changes.fixed] == [(0, "city")]
    assert [(m.row, m.label) for m in changes.broken] == [(0, "day")]
    assert set(changes.by_label()) == {("city", 1, 0, (0, -1, 0)), ("day", 0, 1, (0, 1, 0))}


def test_a_rare_label_keeps_its_examples_among_many_worse_rows():
    references = [TRIP] * 400 + ["<pet> cat </pet>"] * 5
    examples = Analysis(system(references, ["no"] * 405)).examples
    assert Counter(example.mistakes[0].label for example in examples) == {"city": 100, "pet": 3}
