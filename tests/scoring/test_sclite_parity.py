"""Random files go to NIST's sclite and to `score`: the counts must be equal."""

import random
import re
import shutil
import subprocess

import pytest

from hf_slu import score

pytestmark = pytest.mark.skipif(not shutil.which("sctk"), reason="Debian's sctk is not installed")

PLAIN = ["an", "AN", "ant", "bee", "be"]
MARKED = [*PLAIN, "(an)", "(bee)", "an-", "-ee", "(be-)", "ant*", "bee;noun"]
OPTIONS = [(False, False), (True, False), (True, True)]


def sclite(reference, hypothesis, optional_words, fragments):
    """Give each speaker's correct, substituted, deleted and inserted words, and the NCE if there is one."""
    command = [
        "sctk",
        "sclite",
        "-r",
        reference,
        reference.suffix[1:],
        "-h",
        hypothesis,
        hypothesis.suffix[1:],
    ]
    command += (
        ["-i", "spu_id", "-o", "rsum", "stdout", "-f", "0"] + ["-D"] * optional_words + ["-F"] * fragments
    )
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rows = re.findall(r"\| *(s\d+|Sum) *\|[^|]*\|([^|]*)\|(?: *(-?[\d.]+) *\|)?", output)
    return {name: ([int(count) for count in counts.split()[:4]], nce) for name, counts, nce in rows}


def word_counts(scores):
    return [scores["counts"]["wer"][name] for name in ("correct", "substitutions", "deletions", "insertions")]


def sentence(rng, words, alternations, least=0, most=9):
    def item():
        if rng.random() >= alternations:
            return rng.choice(words)
        choices = [sentence(rng, words, alternations / 2, 1, 2) for _ in range(rng.randint(1, 2))]
        choices.insert(rng.randint(0, 2), rng.choice(["@", rng.choice(words)]))
        return "{ " + " / ".join(choices) + " }"

    return " ".join(item() for _ in range(rng.randint(least, most)))


@pytest.mark.parametrize(("optional_words", "fragments"), OPTIONS)
@pytest.mark.parametrize(
    ("words", "in_reference", "in_hypothesis"),
    [(PLAIN, 0, 0), (MARKED, 0, 0), (PLAIN, 0.3, 0), (MARKED, 0.3, 0.2)],
)
def test_trn_files_get_sclites_counts_for_each_speaker(
    tmp_path, words, in_reference, in_hypothesis, optional_words, fragments
):
    rng = random.Random(1)
    reference, hypothesis = tmp_path / "ref.trn", tmp_path / "hyp.trn"
    reference.write_text("".join(f"{sentence(rng, words, in_reference)} (s{n}_1)\n" for n in range(400)))
    hypothesis.write_text("".join(f"{sentence(rng, words, in_hypothesis)} (S{n}_1)\n" for n in range(390)))

    scores = score(reference, hypothesis, optional_words=optional_words, fragments=fragments, by_speaker=True)

    official = sclite(reference, hypothesis, optional_words, fragments)
    assert word_counts(scores) == official.pop("Sum")[0]
    assert {name: figures["wer"] for name, figures in scores["by_speaker"].items()} == {
        name: sum(counts[1:]) / sum(counts[:3]) if sum(counts[:3]) else None
        for name, (counts, _) in official.items()
    }


@pytest.mark.parametrize(("optional_words", "fragments"), OPTIONS)
@pytest.mark.parametrize(("words", "alternations"), [(PLAIN, 0), (MARKED, 0.2)])
def test_a_ctm_against_an_stm_gets_sclites_counts_and_nce(
    tmp_path, words, alternations, optional_words, fragments
):
    rng = random.Random(2)
    segments, timed_words = [], []

    def add_word(side, tenths):
        confidence = rng.choice([0, 1, 1.2, *(round(rng.random(), 3) for _ in range(20))])
        timed_words.append(f"{side.upper()} {tenths / 10} 0.2 {rng.choice(words)} {confidence}")

    for side in (f"show{file} {channel}" for file in range(4) for channel in "ab"):
        end = 0
        for _ in range(30):
            start = end + rng.choice([0, 0, 4])
            end = start + rng.randint(5, 20)
            text = (
                sentence(rng, words, alternations) if rng.random() < 0.9 else "ignore_time_segment_in_scoring"
            )
            segments.append(f"{side} s{rng.randrange(3)} {start / 10} {end / 10} <o,f0> {text}")
        for tenths in range(0, end + 10, 3) if side != "show1 b" else ():
            if rng.random() >= alternations / 2:
                add_word(side, tenths)
                continue
            for mark in ("<ALT_BEGIN>", "<ALT>"):
                timed_words.append(f"{side} * * {mark}")
                add_word(side, tenths)
            timed_words.append(f"{side} * * <ALT_END>")
    reference, hypothesis = tmp_path / "ref.stm", tmp_path / "hyp.ctm"
    reference.write_text("\n".join([";; made up", *segments, ""]))
    hypothesis.write_text("\n".join([*timed_words, ""]))

    scores = score(reference, hypothesis, optional_words=optional_words, fragments=fragments)

    counts, nce = sclite(reference, hypothesis, optional_words, fragments)["Sum"]
    assert word_counts(scores) == counts
    assert scores["word_nce"] == pytest.approx(float(nce), abs=0.0006)  # It prints three decimals.


def test_manifests_get_the_same_alignment(tmp_path):
    rng = random.Random(3)
    sides = [[sentence(rng, PLAIN, 0, most=25) for _ in range(500)] for _ in range(2)]
    files = tmp_path / "ref.trn", tmp_path / "hyp.trn"
    for file, texts in zip(files, sides, strict=True):
        file.write_text("".join(f"{text} (s1_{n})\n" for n, text in enumerate(texts)))
    assert word_counts(score(*sides)) == sclite(*files, False, False)["Sum"][0]
