import json
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest

from hf_slu.confidence.decision import Costs, Decision
from hf_slu.confidence.decision.costs import trade_off
from hf_slu.confidence.decision.measures import Measures
from hf_slu.confidence.evidence import Evidence, Judged
from hf_slu.corpora.domain_file import read_domain
from hf_slu.errors import SLUError
from hf_slu.text.transforms import LabelTransform
from hf_slu.workflows.fitting.lessons import Lesson
from scripted import FRAME_SECONDS, heard, search_for, tokenizer_with

TOKENIZER = tokenizer_with()
FIRST = ["odile", "bastian", "kerensa", "wilf", "yusuf", "marguerite", "thandi", "gregor", "pia"]
LAST = ["quill", "ashworth", "nakamura", "devlin", "okoro", "fitch", "ruzicka", "lindqvist"]
NAMES = [" ".join(pair) for pair in product(FIRST, LAST)]
CAUTIOUS = Costs(false_accept=10, false_reject=1)


@pytest.fixture(scope="module")
def hear(tmp_path_factory):
    """Decode scripted frames with a directory that is typed as people type one."""
    folder = tmp_path_factory.mktemp("directory")
    entries = [
        *NAMES,
        "",
        "  ",
        "Odile Quill",
        "Zoë Brandão",
        "jon reed",
        "john reed",
        "ann abel",
        "anna bel",
    ]
    (folder / "names.txt").write_text("\r\n".join(entries), encoding="utf-8-sig")
    (folder / "domain.yaml").write_text(
        "expressions: {call: [(ring) $name], book: [book $room], stop: [hang up]}\n"
        "slots: {name: names.txt, room: {grey: [gray], attic: []}}"
    )
    lesson = Lesson.of_domain(read_domain(folder / "domain.yaml", "en", TOKENIZER.alphabet), LabelTransform())
    search = search_for(lesson.material.adapted_model(has_subwords=False), TOKENIZER)

    @cache
    def evidence(said):
        scores = heard(said, TOKENIZER, floor=-8.0)
        found = search.decode(scores, 8)
        return Evidence(found, scores, TOKENIZER, FRAME_SECONDS, np.zeros(0), 16_000, search, lesson.values)

    return evidence


@pytest.fixture(scope="module")
def calls(hear):
    """Half of the callers ask for somebody unlisted, whose name is a letter away from an entry."""
    said = [*NAMES[:40], *(name[:-1] + "z" for name in NAMES[:40])]
    judged = [Judged(hear(name), [], [], name in NAMES, group) for group, name in enumerate(said)]
    assert all(each.evidence.text.concepts for each in judged)
    return judged


@pytest.mark.parametrize("method", ["auto", "tree", "neighbours"])
def test_rules_tell_apart_what_the_score_does_not(hear, calls, method, tmp_path):
    decision = Decision.fit(calls, [0.5] * len(calls), Costs(3, 1), method)
    decision.save(tmp_path)
    assert Decision.load(tmp_path) == decision
    assert all(decision.accepts(hear(name), 0.5) for name in NAMES[40:])
    assert not any(decision.accepts(hear(name[:-1] + "z"), 0.5) for name in NAMES[40:])
    assert any(point.false_accepts == point.false_rejects == 0 for point in decision.curve)


def test_no_further_decoder_runs_when_the_score_settles_it(hear, calls):
    decision = Decision.fit(calls, [0.5] * len(calls), Costs(3, 1))
    without_frames = replace(hear(NAMES[0]), scores=None)
    assert decision.accepts(without_frames, 0.99)
    assert not decision.accepts(without_frames, 0.05)
    with pytest.raises(TypeError):
        decision.accepts(without_frames, 0.5)


@pytest.mark.parametrize("seed", range(4))
def test_errors_that_only_the_score_foretells_give_a_threshold(calls, seed):
    rng = np.random.default_rng(seed)
    scores = rng.uniform(0.1, 0.99, len(calls))
    judged = [replace(each, is_right=rng.random() < score) for each, score in zip(calls, scores, strict=True)]
    assert Decision.fit(judged, scores, Costs(3, 1)).describe() == "accept if score >= 0.750"


@pytest.mark.parametrize("chosen", [slice(0), slice(1), slice(40), slice(40, 80), slice(30, 50)])
def test_few_recordings_of_either_kind_give_the_threshold_of_the_costs(calls, chosen):
    copies = calls[chosen] * 8
    decision = Decision.fit(copies, [0.5] * len(copies), CAUTIOUS)
    assert [decision.accepts(calls[0].evidence, score) for score in (0, 0.9, 0.91, 1)] == [0, 0, 1, 1]


@pytest.mark.parametrize("method", ["tree", "neighbours"])
@pytest.mark.parametrize("chosen", [slice(0), slice(1), slice(40), slice(40, 80)])
def test_a_method_that_is_asked_for_fits_on_anything(calls, chosen, method):
    decision = Decision.fit(calls[chosen], [0.5] * len(calls[chosen]), CAUTIOUS, method)
    assert not decision.accepts(calls[0].evidence, 0.01)


def test_the_curve_runs_from_accepting_all_to_rejecting_all(calls):
    decision = Decision.fit(calls[38:42], [0.9, 0.4, 0.6, 0.2], CAUTIOUS)
    expected = [(0.2, 0.5, 0), (0.4, 0.25, 0), (0.6, 0.25, 0.25), (0.9, 0, 0.25), (1, 0, 0.5)]
    assert np.array(decision.curve) == pytest.approx(np.array(expected))


def test_a_near_twin_in_the_list_leaves_little_margin_and_a_synonym_is_no_twin(hear):
    def margin(said):
        return Measures(hear(said), 0.5)["list margin"]

    assert margin("jo{h:}n reed") < 1 < 5 < margin("ring odile quill")
    assert margin("ann abel") <= 0
    assert margin("book gr{e:a}y") > 5


def test_a_value_is_judged_without_the_expected_words_around_it(hear):
    fits = [Measures(hear(said), 0.5)["list fit"] for said in ("ring pia fitch", "ring pia fitch ley")]
    assert fits[0] == 0
    assert fits[1] < -3


def test_accented_and_repeated_entries_are_found_and_unrivalled(hear):
    for said, value in (("zoe brandao", "Zoë Brandão"), ("odile quill", "odile quill")):
        assert [concept.value.lower() for concept in hear(said).text.concepts] == [value.lower()]
        assert Measures(hear(said), 0.5)["list margin"] > 5


def test_a_result_with_no_listed_value_is_decided_by_its_score(hear, calls):
    decision = Decision.fit(calls, [0.5] * len(calls), Costs(3, 1), "neighbours")
    assert [decision.accepts(hear("hang up"), score) for score in (0.7, 0.8)] == [False, True]


def saved(folder, tree):
    costs = {"false_accept": 1, "false_reject": 1}
    (folder / "decision.json").write_text(json.dumps({"costs": costs, "curve": [], "tree": tree}))
    return folder


def test_the_rules_read_as_they_act(tmp_path):
    plain, strict = ({"bias": bias, "weights": {"score": 1}} for bias in (0, -np.log(9)))
    weighed = {"bias": -2, "weights": {"score": 0.5, "list fit": -1}}
    inner = {"measure": "exact margin", "limit": 0, "below": strict, "otherwise": weighed}
    tree = {"measure": "score", "limit": -np.log(4), "below": plain, "otherwise": inner}
    assert Decision.load(saved(tmp_path, tree)).describe().splitlines() == [
        "if score < 0.200:",
        "    reject",
        "elif exact margin < 0:",
        "    accept if score >= 0.900",
        "else:",
        "    accept if 0.50 * logit(score) - 1.00 * list fit >= 2.00",
    ]


@pytest.mark.parametrize(("weights", "cause"), [({"mood": 1}, "'mood'"), ({"score": np.nan}, "nan")])
def test_damaged_rules_are_refused_at_loading(tmp_path, weights, cause):
    with pytest.raises(ValueError, match=cause):
        Decision.load(saved(tmp_path, {"bias": 0, "weights": weights}))


@pytest.mark.parametrize("cost", [0, -1, np.inf, np.nan])
def test_a_cost_must_be_a_positive_number(cost):
    with pytest.raises(SLUError, match="false reject must be a number above 0"):
        Costs(false_reject=cost)


def test_an_unknown_method_is_named():
    with pytest.raises(SLUError, match="did you mean 'neighbours'"):
        Decision.fit([], [], CAUTIOUS, "neighbors")


def test_the_expected_errors_are_those_of_deciding_by_the_costs():
    scores = [0.85] * 4 + [0.99] * 6
    right = [False] + [True] * 9
    errors = Decision(Costs(false_accept=10), trade_off(scores, right)).expected_errors
    assert (errors.false_accepts, errors.false_rejects) == (0, 0.3)
