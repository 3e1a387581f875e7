"""Every command, from Python and from a cold process, on a small input and on a large one.

A peer does the nearest job that it can, from Python; one that is not installed is left out.
"""

import json
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from common.paths import EXAMPLES, HF_SLU
from inputs.broadcasts import write_broadcasts
from inputs.predictions import write_predictions
from inputs.transcripts import write_transcripts
from peers.crf import WRITTEN_CRF
from peers.packed import UsualCode
from peers.pyctcdecode_search import pyctcdecode_search
from peers.svm import text_svm
from transformers import pipeline

import hf_slu
from hf_slu.corpora.data import load_split
from hf_slu.decoding.arpa import write_arpa
from hf_slu.decoding.kneser_ney import estimate
from hf_slu.inference.pipeline import TASK
from speed.table import Row, Skipped, seconds
from speed.workbench import Workbench

OUTPUT = object()
"""Stands for a new path."""


def both_ways(
    bench: Workbench,
    command: str,
    size: str,
    *arguments: Any,
    what: str | None = None,
    output: str | None = None,
    peer: str = "",
    pipeline: str = "",
    **options: Any,
) -> Row:
    """Time a command and its function on the same arguments. `output` names the file to write, if any."""

    def fresh() -> tuple[list[Any], dict[str, Any]]:
        given = [bench.fresh() if each is OUTPUT else each for each in arguments]
        return given, options | ({"output": bench.fresh(output)} if output else {})

    function = getattr(hf_slu, command.replace("-", "_"))
    if (what or command) not in bench.warmed:  # Imports and compiling belong to the cold process.
        bench.warmed.add(what or command)
        given, named = fresh()
        function(*given, **named)
    given, named = fresh()
    in_python = bench.time(function, *given, **named)
    given, named = fresh()
    flags = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in named.items()
    ]
    whole, _ = bench.run(HF_SLU, command, *given, *flags)
    return Row(what or f"`{command}`", size, seconds(in_python), pipeline, seconds(whole), peer)


def sizes(bench: Workbench, small: int, large: int, unit: str) -> list[tuple[int, str]]:
    return [(count, f"{count:,} {unit}{'s' * (count > 1)}") for count in (small, bench.scaled(large))]


def beside(bench: Workbench, name: str, function: Callable[..., object], *arguments: Any) -> str:
    return f"{name}: {seconds(bench.time(function, *arguments))}"


def predict(bench: Workbench) -> Iterator[Row]:
    model = bench.small_model
    usual = _usual_with_pyctcdecode(bench)
    for what, folder in (("`predict`", model), ("`predict`, int8", bench.in_int8(model))):
        slu = pipeline(TASK, model=folder)
        slu(bench.turns[0][1])
        for count, size in sizes(bench, 1, 1_000, "clip"):
            files = [row.audio.file for row in load_split(bench.clips(count), "test")]
            peer = (
                beside(bench, "packed, pyctcdecode", usual, files) if usual.search and folder == model else ""
            )
            loaded = seconds(bench.time(slu, files))
            yield both_ways(
                bench, "predict", size, folder, bench.clips(count), what=what, peer=peer, pipeline=loaded
            )


def _usual_with_pyctcdecode(bench: Workbench) -> UsualCode:
    usual = UsualCode(bench.small_model)
    if find_spec("pyctcdecode"):
        sentences = [list(row.text.tokens(shared_closer=True)) for row in load_split(bench.corpus, "train")]
        write_arpa(estimate(sentences, 5), arpa := bench.fresh("model.arpa"))
        usual.search = pyctcdecode_search(arpa, usual.model)
    return usual


def prepare(bench: Workbench) -> Iterator[Row]:
    hours = bench.scaled(10)
    yield both_ways(bench, "prepare", "the demo's calls", "media", EXAMPLES / "hotel_calls", OUTPUT)
    broadcasts = bench.made(f"broadcasts-{hours}", partial(write_broadcasts, hours=hours))
    yield both_ways(bench, "prepare", f"{hours} hours", "quaero", broadcasts, OUTPUT)


def synthesize(bench: Workbench) -> Iterator[Row]:
    if not shutil.which("espeak-ng"):
        raise Skipped("espeak-ng is not installed")
    for count, size in sizes(bench, 10, 300, "sentence"):
        yield both_ways(bench, "synthesize", size, bench.sentences(count), output="voiced")


def train(bench: Workbench) -> Iterator[Row]:
    recipe = bench.made("one-epoch.yaml", lambda path: path.write_text("stages: [{epochs: 1}]\n"))
    for count, size in sizes(bench, 20, 500, "clip"):
        yield both_ways(
            bench, "train", size, recipe, what="`train`, one epoch", data=bench.clips(count), output="m"
        )


def adapt(bench: Workbench) -> Iterator[Row]:
    for count, size in sizes(bench, 20, 2_000, "sentence"):
        yield both_ways(bench, "adapt", size, bench.sentences(count), base=bench.small_model, output="model")


def lm(bench: Workbench) -> Iterator[Row]:
    for count, size in sizes(bench, 100, 30_000, "sentence"):
        yield both_ways(bench, "lm", size, bench.small_model, bench.sentences(count), output="model")


def calibrate(bench: Workbench) -> Iterator[Row]:
    for count, size in sizes(bench, 20, 200, "clip"):
        yield both_ways(bench, "calibrate", size, bench.small_model, bench.clips(count), output="model")


def export(bench: Workbench) -> Iterator[Row]:
    for size, model in (("small model", bench.small_model), ("thesis network", bench.thesis_model)):
        yield both_ways(bench, "export", size, model, what="`export --int8`", int8=True, output="copy")


def publish(bench: Workbench) -> Iterator[Row]:
    for size, model in (("small model", bench.small_model), ("thesis network", bench.thesis_model)):
        yield both_ways(bench, "publish", size, model, "team/model", what="`publish --dry-run`", dry_run=True)


def tagger(bench: Workbench) -> Iterator[Row]:
    for count, size in sizes(bench, 100, 2_000, "sentence"):
        data = bench.sentences(count)
        peer = beside(bench, "CRFsuite", WRITTEN_CRF.train_on, data, crf := bench.fresh())
        yield both_ways(bench, "train-tagger", size, data=data, output="tagger", peer=peer)
    model = bench.made(f"tagger-{count}", lambda path: hf_slu.train_tagger(data, path))
    for count, size in sizes(bench, 1, 10_000, "sentence"):
        data = bench.sentences(count)
        peer = beside(bench, "CRFsuite", WRITTEN_CRF.predict, crf, data, bench.fresh())
        yield both_ways(
            bench, "predict", size, model, data, what="`predict`, tagger", output="o.jsonl", peer=peer
        )


def themes(bench: Workbench) -> Iterator[Row]:
    svm = text_svm(letters=True)

    def read(data: Path) -> Iterator[tuple[str, ...]]:
        return zip(*((row.text.transcript, row.intent) for row in load_split(data, "test")), strict=True)

    for count, size in sizes(bench, 100, 1_000, "sentence"):
        data = bench.sentences(count)
        peer = beside(bench, "scikit-learn", lambda data: svm.fit(*read(data)), data)
        yield both_ways(bench, "train-themes", size, data=data, output="themes", peer=peer)
    model = bench.made(f"themes-{count}", lambda path: hf_slu.train_themes(data, path))
    for count, size in sizes(bench, 1, 10_000, "sentence"):
        data = bench.sentences(count)
        peer = beside(bench, "scikit-learn", lambda data: svm.predict(next(read(data))), data)
        yield both_ways(bench, "predict", size, model, data, what="`predict`, themes", peer=peer)


def score(bench: Workbench) -> Iterator[Row]:
    for count, size in sizes(bench, 100, 30_000, "row"):
        folder = bench.made(f"scoring-{count}", partial(write_transcripts, utterances=count))
        files = [folder / f"{side}.plain.jsonl" for side in ("ref", "hyp")]
        yield both_ways(bench, "score", size, *files, peer=_beside_jiwer(bench, files))


def _beside_jiwer(bench: Workbench, files: list[Path]) -> str:
    if not find_spec("jiwer"):
        return ""
    import jiwer

    def texts(file: Path) -> list[str]:
        return [json.loads(line)["text"] for line in file.read_text().splitlines()]

    return beside(bench, "jiwer", lambda: jiwer.process_words(*map(texts, files)))


def report(bench: Workbench) -> Iterator[Row]:
    for count, size in sizes(bench, 100, 30_000, "row"):
        yield both_ways(bench, "report", size, *write_predictions(bench.fresh(), count), output="report.html")


SECTIONS = {
    section.__name__: section
    for section in (
        *(prepare, synthesize, train, adapt, lm, calibrate, predict),
        *(tagger, themes, score, report, export, publish),
    )
}
