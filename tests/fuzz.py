"""Feed damaged input to the parsers that the project wrote. Only `SLUError` may come out.

python tests/fuzz.py --seconds 600 [tagged templates arpa nist]
"""

import argparse
import gzip
import logging
import math
import random
import re
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from itertools import count
from pathlib import Path

from hf_slu.corpora.formats.stm import _first_alternatives
from hf_slu.corpora.nist import read_stm
from hf_slu.decoding.arpa import read_arpa
from hf_slu.errors import SLUError
from hf_slu.text.tagged import MAX_DEPTH, TaggedText
from hf_slu.text.templates import MAX_PIECES, Dealer, parse_template
from hf_slu.workflows.score import score

SECONDS_FOR_A_CASE = 10
ODD = [
    *" \t\n\r\0\x1c\x85\xa0\u2028\ufeff\u0301İßǅ٣²😀'\"\\%-",
    *["nan", "inf", "-inf", "1e308", "-1e308", "1e-320", "1e39", "-0", "0", "1", "1_0", "9" * 30, "1,5"],
]
TAGGED = [
    "two <item> green pens </item> by <day> friday >",
    "<trip> from <city> la rochelle </city> to <city> pau </city> </trip> * please",
]
TEMPLATES = [
    "(please) [lend, hand (over)] @some $tool:wanted",
    "pay $5 or 1,200 to a@b, [$name, (the [big, small]) $shop:payee]",
]
ARPA = (
    "\\data\\\nngram 1=5\nngram 2=3\nngram 3=1\n\n\\1-grams:\n-99\t<s>\t-0.3\n-0.6\t</s>\n-1.2\t<unk>\n"
    "-0.5\tup\t-0.2\n-0.5\tdown\t-0.1\n\n\\2-grams:\n-0.2\t<s> up\t-0.4\n-0.3\tup down\n-0.1\tdown </s>\n\n"
    "\\3-grams:\n-0.1\t<s> up down\n\n\\end\\\n"
)
TRN = [
    "lift { the / a / @ } lid (um) slo- (bo_1)\nshut it (bo_2)\n;; note\n (al-3)\n",
    "lift <part> the lid </part> (bo_1)\nshut <part> it > (bo_2)\n (al-3)\n",
]
STM = [
    "f A bo 0 2.5 <o,f0> lift { the / @ } lid (um)\nf A bo 2.5 4 ignore_time_segment_in_scoring\n"
    "f B al 0 1 no\n",
    "f A bo 0 2.5 lift <part> the lid </part>\nf B al 0 1 no\n",
]
CTM = (
    "f A 0.1 0.3 lift 0.9\nf A * * <ALT_BEGIN>\nf A 0.5 0.2 the 0.4\nf A * * <ALT>\nf A 0.5 0.2 a 0.5\n"
    "f A * * <ALT_END>\nf A 1 0.4 lid 1\nf B 0.2 0.2 no 0\n"
)
NIST_MARKS = [*"{}/@()*-<>", ";;", "NA", "<ALT_BEGIN>", "<ALT>", "<ALT_END>", "<x>", "</x>", "{ ", " }"]


def damage(rng, text, marks):
    """Insert, replace, drop, repeat or move a few characters, words or lines."""
    for _ in range(rng.choice((0, 1, 1, 1, 2, 2, 3, 5, 12))):
        pieces = re.findall(rng.choice((r"(?s).", r"\s+|\S+", r"\S+\s*", r".*\n|.+")), text[:5000]) or [""]
        start = rng.randrange(len(pieces))
        stop = start + rng.choice((0, 1, 1, 1, 3))
        pieces[start:stop] = rng.choice(
            (
                [rng.choice(marks)],
                [rng.choice(marks)] * rng.choice((1, 1, 2, 40)),
                [rng.choice(ODD)],
                [rng.choice(pieces)],
                pieces[start:stop] * rng.choice((2, 2, 3, 40)),
                [],
            )
        )
        text = "".join(pieces)
    return text


def saved(rng, path, text):
    """Write `text`, now and then in another encoding or with a byte changed."""
    content = text.encode(rng.choice(["utf-8"] * 20 + ["utf-16", "cp1252"]), errors="replace")
    content = bytearray(gzip.compress(content, 1, mtime=0) if path.suffix == ".gz" else content)
    if content and rng.random() < 0.05:
        content[rng.randrange(len(content))] = rng.randrange(256)
    path.write_bytes(content)
    return path


def tagged(rng, folder):
    text = damage(rng, rng.choice(TAGGED), [*"<>/*", "<a>", "</a>", "<b> ", "</b>", "</city>", "</>", " > "])
    try:
        repaired = TaggedText.repair(text, max_depth=rng.choice((1, 2, MAX_DEPTH)))
        assert TaggedText.parse(str(repaired)) == repaired
    except SLUError as error:
        raise AssertionError("a hypothesis is always repaired") from error
    assert TaggedText.parse(text) == TaggedText.repair(text)


def templates(rng, folder):
    text = damage(rng, rng.choice(TEMPLATES), [*"[](),$@:{}|<>.", "@some", "$x", "[a, ", "(a) "])
    some = parse_template("[a, (just) one]", macro=None)
    template = parse_template(text, macro=lambda name: some)
    sentence = list(Dealer(rng).draw(template))
    assert len(sentence) <= MAX_PIECES and (sentence or template.can_be_empty) and template.breadth


def arpa(rng, folder):
    marks = ["<s>", "</s>", "<UNK>", "up", "\\end\\\n", "\\data\\\n", "\\4-grams:\n", "ngram 4=0\n", "-1 x\n"]
    text = damage(rng, ARPA, marks)
    if rng.random() < 0.5:  # Make the header true again, to get past the check of its counts.
        sections = re.split(r"(?m)^\\(?:\d+-grams:|end\\)$", text)
        sizes = [sum(bool(line.strip()) for line in section.split("\n")) for section in sections[1:-1]]
        header = "".join(f"ngram {order}={size}\n" for order, size in enumerate(sizes, 1))
        text = f"\\data\\\n{header}{text[len(sections[0]) :]}"
    model = read_arpa(saved(rng, folder / rng.choice(["m.arpa"] * 9 + ["m.arpa.gz"]), text))
    assert all(map(math.isfinite, model.log_probs(["up", "down", "sideways", "up"])))


def nist(rng, folder):
    if rng.random() < 0.5:
        files = {"said.trn": rng.choice(TRN), "heard.trn": rng.choice(TRN)}
    else:
        files = {"said.stm": rng.choice(STM), "heard.ctm": CTM}
    damaged = rng.sample(list(files), rng.choice((1, 1, 2)))
    said, heard = (
        saved(rng, folder / name, damage(rng, text, NIST_MARKS) if name in damaged else text)
        for name, text in files.items()
    )
    score(
        said, heard, format=said.suffix[1:], optional_words=rng.random() < 0.5, fragments=rng.random() < 0.5
    )
    if said.suffix == ".stm":
        for segment in read_stm(said):
            list(_first_alternatives(segment.text))


PARSERS = {parser.__name__: parser for parser in (tagged, templates, arpa, nist)}


def accepts(parser, seed, folder):
    """Run one case, which its seed reproduces. A warning counts as a fault."""
    with warnings.catch_warnings(action="error"):
        try:
            PARSERS[parser](random.Random(seed), folder)
        except SLUError:
            return False
    return True


def fuzz(parsers, seconds, first_seed, folder):
    """Give each parser `seconds` of CPU, in turns, and print each kind of fault once. Count the kinds."""
    faults, spent, cases, accepted = Counter(), Counter(), Counter(), Counter()
    seeds = count(first_seed)
    for goal in [*range(15, seconds, 15), seconds]:
        for parser in parsers:
            while spent[parser] < goal:
                seed, began = next(seeds), time.process_time()
                signal.setitimer(signal.ITIMER_PROF, SECONDS_FOR_A_CASE)
                try:
                    accepted[parser] += accepts(parser, seed, folder)
                except Exception as error:
                    place = traceback.extract_tb(error.__traceback__)[-1]
                    kind = (parser, type(error), place.filename, place.lineno)
                    if kind not in faults:
                        print(f"FAULT in {parser}, seed {seed}\n{traceback.format_exc()}", flush=True)
                    faults[kind] += 1
                spent[parser] += time.process_time() - began
                cases[parser] += 1
        tally = (f"{p} {spent[p]:.0f} s, {cases[p]} cases, {accepted[p]} accepted" for p in parsers)
        print("; ".join(tally), flush=True)
    return len(faults)


def _too_slow(*_):
    raise RuntimeError(f"one case took {SECONDS_FOR_A_CASE} s")


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("parsers", nargs="*", default=list(PARSERS))
    arguments.add_argument("--seconds", type=int, default=600, help="CPU time for each parser")
    arguments.add_argument("--seed", type=int, default=0, help="that of the first case")
    options = arguments.parse_args()
    logging.disable(logging.WARNING)
    signal.signal(signal.SIGPROF, _too_slow)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(fuzz(options.parsers, options.seconds, options.seed, Path(scratch)) > 0)
