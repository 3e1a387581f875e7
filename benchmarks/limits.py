"""Try each limit on size and nesting, just under it and far past it, with memory and time capped.

python benchmarks/limits.py [WORD...]    # only the cases whose name holds one of them
"""

import logging
import os
import resource
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from hf_slu import SLUError
from hf_slu.corpora.domain_file import read_domain
from hf_slu.corpora.manifest import read_manifest
from hf_slu.decoding.arpa import read_arpa
from hf_slu.text.tagged import TaggedText
from hf_slu.training.recipe_file import read_recipe
from hf_slu.workflows.prepare import prepare
from hf_slu.workflows.score import score

CAP_BYTES, CAP_SECONDS = 3 * 2**30, 60
MILLION = 1_000_000
READ, REFUSED = 0, 2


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


CASES: dict[str, tuple[int, Callable[[], object]]] = {
    "tags 32 deep, scored": (READ, lambda: score([nested(32)], [nested(32, "b")])),
    "tags a million deep": (REFUSED, lambda: TaggedText.parse(nested(MILLION))),
    "tags a million deep, in a hypothesis": (
        READ,
        lambda: TaggedText.repair(nested(MILLION // 2) + "<a" * MILLION),
    ),
    "template 31 brackets deep": (READ, lambda: domain("[a, " * 31 + "b" + "]" * 31)),
    "template a million brackets deep": (REFUSED, lambda: domain("[" * MILLION + "b" + "]" * MILLION)),
    "template of 499 pieces": (READ, lambda: domain("a " * 499)),
    "template whose macros double 30 times": (
        REFUSED,
        lambda: domain("@m30", "macros:\n  m0: a\n" + doubling("  {new}: '@{old} @{old}'", 30)),
    ),
    "domain of 4.9 million characters": (READ, lambda: domain("call $name", names(260_000))),
    "domain of 50 million characters": (REFUSED, lambda: domain("a", "#" * 50 * MILLION)),
    "domain a million deep": (REFUSED, lambda: domain("a", "slots: " + "[" * MILLION)),
    "domain whose aliases make 25 million values": (
        REFUSED,
        lambda: domain("a", names(5000).replace("name:", "name: &n") + doubling("  {new}: *n", 5000)),
    ),
    "recipe of 0.9 MB": (READ, lambda: read_recipe(file("r.yaml", "- {data: a}\n" * 2000 + "#" * 900_000))),
    "recipe of 50 MB": (REFUSED, lambda: read_recipe(file("r.yaml", "#" * 50 * MILLION))),
    "recipe whose aliases double 40 times": (
        REFUSED,
        lambda: read_recipe(file("r.yaml", "m0: &m0 [a]\n" + doubling("{new}: &{new} [*{old}, *{old}]", 40))),
    ),
    "recipe whose merges double 40 times": (
        REFUSED,
        lambda: read_recipe(
            file("r.yaml", "m0: &m0 {a: b}\n" + doubling("{new}: &{new} {{<<: [*{old}, *{old}]}}", 40))
        ),
    ),
    "recipe whose aliases double in a key": (
        REFUSED,
        lambda: read_recipe(
            file("r.yaml", "m0: &m0 [a]\n" + doubling("{new}: &{new} [*{old}, *{old}]", 40) + "*m40 : a")
        ),
    ),
    "manifest with its header on line 50": (
        READ,
        lambda: read_manifest(file("m.csv", "-\n" * 49 + "text\na")),
    ),
    "manifest with no header": (REFUSED, lambda: read_manifest(file("m.csv", "a,b\n" * MILLION))),
    "manifest a million deep": (REFUSED, lambda: read_manifest(file("m.jsonl", '{"text": ' + "[" * MILLION))),
    "ARPA of order 12": (READ, lambda: arpa(12)),
    "ARPA of order 1,000": (REFUSED, lambda: arpa(1000)),
    "utterance of 40,000 words, all wrong": (READ, lambda: trn("a " * 40_000, "b " * 40_000)),
    "utterance of a million words": (REFUSED, lambda: trn("a " * MILLION, "b " * MILLION)),
    "utterance of 15,000 words with markup": (READ, lambda: trn("(a) " * 14_999, "b " * 14_999)),
    "utterance of a million words with markup": (REFUSED, lambda: trn("(a) " * MILLION, "b " * MILLION)),
    "alternations 100,000 deep": (REFUSED, lambda: trn("{ a / " * 100_000 + "b" + " }" * 100_000, "b")),
    "two alternations of 7,000 words": (REFUSED, lambda: trn(*[f"{{ {'a / ' * 7000} b }} " * 2] * 2)),
    "XML a million deep": (REFUSED, lambda: xml("<Trans>" + "<a>" * MILLION)),
    "XML whose entities double 40 times": (
        REFUSED,
        lambda: xml(
            '<!DOCTYPE Trans [<!ENTITY m0 "a">'
            + doubling('<!ENTITY {new} "&{old};&{old};">', 40)
            + "]><Trans>&m40;</Trans>"
        ),
    ),
}


def capped(attempt: Callable[[], object]) -> int:
    """Run in the child process, and give its exit status."""
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CAP_SECONDS, CAP_SECONDS))
    try:
        attempt()
    except SLUError as error:
        print(f"    {error!s:.150}", flush=True)
        return REFUSED
    except BaseException as error:
        print(f"    {error!r:.150}", flush=True)
        return 1
    return READ


def passes(name: str) -> bool:
    expected, attempt = CASES[name]
    print(name, flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        if not (child := os.fork()):
            os.chdir(scratch)
            os._exit(capped(attempt))
        _, status, usage = os.wait4(child, 0)
    status = os.waitstatus_to_exitcode(status)
    outcome = {READ: "read", REFUSED: "refused"}[status] if status == expected else f"WRONG (status {status})"
    print(
        f"    {outcome}: {usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1024:.0f} MB", flush=True
    )
    return status == expected


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    chosen = [name for name in CASES if not sys.argv[1:] or any(word in name for word in sys.argv[1:])]
    sys.exit(", ".join(name for name in chosen if not passes(name)) or None)
