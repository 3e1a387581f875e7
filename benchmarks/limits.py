"""Try each limit on size and nesting, just under it and far past it, with memory and time capped.

python benchmarks/limits.py [WORD...]    # only the cases whose name holds one of them
"""

import gzip
import logging
import os
import resource
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile

from hf_slu import SLUError, synthesize, train_themes
from hf_slu.audio.channels import split_sides
from hf_slu.audio.reading import AudioSource
from hf_slu.corpora.domain_file import read_domain
from hf_slu.corpora.manifest import read_manifest
from hf_slu.decoding.arpa import read_arpa
from hf_slu.text.tagged import TaggedText
from hf_slu.training.recipe_file import read_recipe
from hf_slu.workflows.prepare import prepare
from hf_slu.workflows.score import score

CAP_BYTES, CAP_SECONDS = 3 * 2**30, 60
MILLION = 1_000_000


def file(name: str, text: str) -> Path:
    Path(name).write_text(text, encoding="utf-8")
    return Path(name)


def nested(depth: int, label: str = "a") -> str:
    return f"<{label}> x " * depth + f"</{label}> " * depth


def domain(template: str, more: str = "") -> object:
    return list(read_domain(file("d.yaml", f"expressions: {{a: '{template}'}}\n{more}")).sentences(10))


def names(count: int) -> str:
    spell = str.maketrans("0123456789", "bakelomitu")
    return "slots:\n  name:\n" + "".join(
        f"  - {f'{n:06} {n * 7:07}'.translate(spell)}\n" for n in range(count)
    )


def doubling(line: str, levels: int) -> str:
    """Each line names the one before it twice."""
    return "".join(line.format(new=f"m{level + 1}", old=f"m{level}") + "\n" for level in range(levels))


def arpa(order: int) -> object:
    header = "".join(f"ngram {size}=1\n" for size in range(1, order + 1))
    sections = "".join(f"\\{size}-grams:\n-1{' a' * size}\n" for size in range(1, order + 1))
    return read_arpa(file("m.arpa", f"\\data\\\n{header}{sections}\\end\\\n"))


def trn(reference: str, hypothesis: str) -> object:
    return score(file("r.trn", f"{reference} (a_1)"), file("h.trn", f"{hypothesis} (a_1)"))


def xml(text: str) -> object:
    return prepare("transcriber", file("a.trs", text), "prepared")


def compressed_rows(megabytes: int) -> Path:
    Path("m.jsonl.gz").write_bytes(gzip.compress(b'{"text": "a b c d"}\n' * 50_000) * megabytes)
    return Path("m.jsonl.gz")


def sides(channels: int, seconds: float) -> object:
    noise = np.random.default_rng(0).standard_normal((round(16_000 * seconds), channels), np.float32)
    soundfile.write("a.wav", noise / 8, 16_000)
    return split_sides(AudioSource(Path("a.wav")).read())


def themes(count: int) -> object:
    rows = "".join(f"about w{n} {end},t{n}\n" for n in range(count) for end in ("now", "again"))
    return train_themes(file("t.csv", f"text,theme\n{rows}"), "themes", method="ngrams")


# Each case has words of the message that must refuse it, or `None` if it must be read.
CASES: dict[str, tuple[str | None, Callable[[], object]]] = {
    "tags 32 deep, scored": (None, lambda: score([nested(32)], [nested(32, "b")])),
    "tags a million deep": ("nested more than 32", lambda: TaggedText.parse(nested(MILLION))),
    "tags a million deep, in a hypothesis": (
        None,
        lambda: TaggedText.repair(nested(MILLION // 2) + "<a" * MILLION),
    ),
    "template 31 brackets deep": (None, lambda: domain("[a, " * 31 + "b" + "]" * 31)),
    "template a million brackets deep": (
        "nested more than 32",
        lambda: domain("[" * MILLION + "b" + "]" * MILLION),
    ),
    "template of 499 pieces": (None, lambda: domain("a " * 499)),
    "template whose macros double 30 times": (
        "500 pieces",
        lambda: domain("@m30", "macros:\n  m0: a\n" + doubling("  {new}: '@{old} @{old}'", 30)),
    ),
    "domain of 4.9 million characters": (None, lambda: domain("call $name", names(260_000))),
    "domain of 50 million characters": ("over 5000000 characters", lambda: domain("a", "#" * 50 * MILLION)),
    "domain a million deep": ("too deep a nesting", lambda: domain("a", "slots: " + "[" * MILLION)),
    "domain whose aliases make 25 million values": (
        "1000000 entries",
        lambda: domain("a", names(5000).replace("name:", "name: &n") + doubling("  {new}: *n", 5000)),
    ),
    "recipe of 0.9 MB": (None, lambda: read_recipe(file("r.yaml", "- {data: a}\n" * 2000 + "#" * 900_000))),
    "recipe of 50 MB": ("1,000,000 bytes", lambda: read_recipe(file("r.yaml", "#" * 50 * MILLION))),
    "recipe whose aliases double 40 times": (
        "100,000 values",
        lambda: read_recipe(file("r.yaml", "m0: &m0 [a]\n" + doubling("{new}: &{new} [*{old}, *{old}]", 40))),
    ),
    "recipe whose merges double 40 times": (
        "unknown key",
        lambda: read_recipe(
            file("r.yaml", "m0: &m0 {a: b}\n" + doubling("{new}: &{new} {{<<: [*{old}, *{old}]}}", 40))
        ),
    ),
    "recipe whose aliases double in a key": (
        "cannot be a key",
        lambda: read_recipe(
            file("r.yaml", "m0: &m0 [a]\n" + doubling("{new}: &{new} [*{old}, *{old}]", 40) + "*m40 : a")
        ),
    ),
    "manifest with its header on line 50": (
        None,
        lambda: read_manifest(file("m.csv", "-\n" * 49 + "text\na")),
    ),
    "manifest with no header": ("no header row", lambda: read_manifest(file("m.csv", "a,b\n" * MILLION))),
    "manifest a million deep": (
        "nested too deeply",
        lambda: read_manifest(file("m.jsonl", '{"text": ' + "[" * MILLION)),
    ),
    "ARPA of order 12": (None, lambda: arpa(12)),
    "ARPA of order 1,000": ("at most 12", lambda: arpa(1000)),
    "utterance of 40,000 words, all wrong": (None, lambda: trn("a " * 40_000, "b " * 40_000)),
    "utterance of a million words": ("40,000 a side", lambda: trn("a " * MILLION, "b " * MILLION)),
    "utterance of 15,000 words with markup": (None, lambda: trn("(a) " * 14_999, "b " * 14_999)),
    "utterance of a million words with markup": (
        "15,000 a side",
        lambda: trn("(a) " * MILLION, "b " * MILLION),
    ),
    "alternations 100,000 deep": (
        "more than 32 deep",
        lambda: trn("{ a / " * 100_000 + "b" + " }" * 100_000, "b"),
    ),
    "two alternations of 7,000 words": ("60,000 pairs", lambda: trn(*[f"{{ {'a / ' * 7000} b }} " * 2] * 2)),
    "manifest of 3 GB, compressed": ("at most 2 GB", lambda: read_manifest(compressed_rows(3000))),
    "100,000 resamples": (None, lambda: score(["a b"] * 100, ["a c"] * 100, bootstrap=100_000)),
    "a billion resamples": ("up to 100,000", lambda: score(["a"], ["a"], bootstrap=10**9)),
    "a minute of audio with 32 channels": (None, lambda: sides(32, 60)),
    "audio with 1,000 channels": ("at most 32 channels", lambda: sides(1000, 0.1)),
    "sentence of 1,000 words, voiced": (None, lambda: synthesize(file("s.txt", "tea " * 1000), "voiced")),
    "sentence of a million words, voiced": (
        "1 to 1000 words",
        lambda: synthesize(file("s.txt", "tea " * MILLION), "voiced"),
    ),
    "2,000 themes": (None, lambda: themes(2000)),
    "100,000 themes": ("at most 2000", lambda: themes(100_000)),
    "XML a million deep": ("malformed XML", lambda: xml("<Trans>" + "<a>" * MILLION)),
    "XML whose entities double 40 times": (
        "malformed XML",
        lambda: xml(
            '<!DOCTYPE Trans [<!ENTITY m0 "a">'
            + doubling('<!ENTITY {new} "&{old};&{old};">', 40)
            + "]><Trans>&m40;</Trans>"
        ),
    ),
}


def capped(attempt: Callable[[], object], refusal: str | None) -> bool:
    """Run in the child process, and say whether it ended as it should."""
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CAP_SECONDS, CAP_SECONDS))
    try:
        attempt()
    except SLUError as error:
        print(f"    {error!s:.150}", flush=True)
        return refusal is not None and refusal in str(error)
    except BaseException as error:
        print(f"    {error!r:.150}", flush=True)
        return False
    return refusal is None


def passes(name: str) -> bool:
    refusal, attempt = CASES[name]
    print(name, flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        if not (child := os.fork()):
            os.chdir(scratch)
            os._exit(not capped(attempt, refusal))
        _, status, usage = os.wait4(child, 0)
    status = os.waitstatus_to_exitcode(status)
    outcome = f"WRONG (status {status})" if status else "refused" if refusal else "read"
    print(
        f"    {outcome}: {usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1024:.0f} MB", flush=True
    )
    return status == 0


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    chosen = [name for name in CASES if not sys.argv[1:] or any(word in name for word in sys.argv[1:])]
    sys.exit(", ".join(name for name in chosen if not passes(name)) or None)
