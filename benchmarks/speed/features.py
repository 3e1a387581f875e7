"""Every command, from Python and from a cold process, on a small input and on a large one.

A peer does the nearest job that it can, from Python; one that is not installed is left out.
"""

import json
import shutil
from importlib.util import find_spec
from unittest import mock

import conversion
import numpy as np
import report as report_inputs
import soundfile
from transformers import pipeline

import hf_slu
import scoring
from hf_slu.corpora.data import load_split
from hf_slu.corpora.manifest import write_manifest
from hf_slu.decoding.arpa import read_arpa, write_arpa
from hf_slu.decoding.kenlm_search import KenLMSearch
from hf_slu.decoding.kneser_ney import estimate
from hf_slu.inference.pipeline import TASK
from speed.table import Row, Skipped, seconds
from speed.usual import UsualCode
from speed.workbench import EXAMPLES, HF_SLU

OUTPUT = object()
"""Stands for a new path."""


def timed(bench, command, size, *arguments, what=None, output=None, peer="", pipeline="", **options):
    """Time a command and its function on the same arguments. `output` names the file to write, if any."""

    def fresh():
        given = [bench.fresh() if each is OUTPUT else each for each in arguments]
        return given, options | ({"output": bench.fresh(output)} if output else {})

    given, named = fresh()
    in_python = bench.time(getattr(hf_slu, command.replace("-", "_")), *given, **named)
    given, named = fresh()
    flags = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in named.items()
    ]
    whole, _ = bench.run(HF_SLU, command, *given, *flags)
    return Row(what or f"`{command}`", size, seconds(in_python), pipeline, seconds(whole), peer)


def sizes(bench, small, large, unit):
    return [(count, f"{count:,} {unit}{'s' * (count > 1)}") for count in (small, bench.scaled(large))]


def beside(bench, name, module, function, *arguments):
    return f"{name}: {seconds(bench.time(function, *arguments))}" if find_spec(module) else ""


def predict(bench):
    model = bench.small_model
    usual = _usual_with_pyctcdecode(bench)
    for what, folder in (("`predict`", model), ("`predict`, int8", bench.in_int8(model))):
        slu = pipeline(TASK, model=folder)
        slu(bench.turns[0][1])
        for count, size in sizes(bench, 1, 1_000, "clip"):
            files = [row.audio.file for row in load_split(bench.clips(count), "test")]
            peer = (
                beside(bench, "packed, pyctcdecode", "pyctcdecode", usual, files) if folder == model else ""
            )
            loaded = seconds(bench.time(slu, files))
            yield timed(
                bench, "predict", size, folder, bench.clips(count), what=what, peer=peer, pipeline=loaded
            )


def _usual_with_pyctcdecode(bench):
    usual = UsualCode(bench.small_model)
    if find_spec("pyctcdecode"):
        sentences = [list(row.text.tokens(shared_closer=True)) for row in load_split(bench.corpus, "train")]
        write_arpa(estimate(sentences, 5), arpa := bench.fresh("model.arpa"))
        with mock.patch(
            "hf_slu.decoding.kenlm_search.kenlm_vocabulary", lambda _: read_arpa(arpa).vocabulary
        ):
            usual.search = KenLMSearch(arpa, usual.model.tokenizer, usual.model.network.config.max_depth)
    return usual


def prepare(bench):
    def write(folder):
        folder.mkdir()
        conversion.write_source(folder, hours)

    hours = bench.scaled(10)
    yield timed(bench, "prepare", "the demo's calls", "media", EXAMPLES / "hotel_calls", OUTPUT)
    yield timed(
        bench, "prepare", f"{hours} hours", "quaero", bench.made(f"broadcasts-{hours}", write), OUTPUT
    )


def synthesize(bench):
    if not shutil.which("espeak-ng"):
        raise Skipped("espeak-ng is not installed")
    for count, size in sizes(bench, 10, 300, "sentence"):
        yield timed(bench, "synthesize", size, bench.sentences(count), output="voiced")


def train(bench):
    recipe = bench.made("one-epoch.yaml", lambda path: path.write_text("stages: [{epochs: 1}]\n"))
    for count, size in sizes(bench, 20, 500, "clip"):
        yield timed(
            bench, "train", size, recipe, what="`train`, one epoch", data=bench.clips(count), output="m"
        )


def adapt(bench):
    for count, size in sizes(bench, 20, 2_000, "sentence"):
        yield timed(bench, "adapt", size, bench.sentences(count), base=bench.small_model, output="model")


def lm(bench):
    for count, size in sizes(bench, 100, 30_000, "sentence"):
        yield timed(bench, "lm", size, bench.small_model, bench.sentences(count), output="model")


def calibrate(bench):
    for count, size in sizes(bench, 20, 200, "clip"):
        yield timed(bench, "calibrate", size, bench.small_model, bench.clips(count), output="model")


def export(bench):
    for size, model in (("small model", bench.small_model), ("thesis network", bench.thesis_model)):
        yield timed(bench, "export", size, model, what="`export --int8`", int8=True, output="copy")


def publish(bench):
    for size, model in (("small model", bench.small_model), ("thesis network", bench.thesis_model)):
        yield timed(bench, "publish", size, model, "team/model", what="`publish --dry-run`", dry_run=True)


def tagger(bench):
    from tagger import predict_with_peer, train_peer

    for count, size in sizes(bench, 100, 2_000, "sentence"):
        data = bench.sentences(count)
        peer = beside(bench, "CRFsuite", "pycrfsuite", train_peer, data, crf := bench.fresh())
        yield timed(bench, "train-tagger", size, data=data, output="tagger", peer=peer)
    model = bench.made(f"tagger-{count}", lambda path: hf_slu.train_tagger(data, path))
    for count, size in sizes(bench, 1, 10_000, "sentence"):
        data = bench.sentences(count)
        peer = beside(bench, "CRFsuite", "pycrfsuite", predict_with_peer, crf, data, bench.fresh())
        yield timed(
            bench, "predict", size, model, data, what="`predict`, tagger", output="o.jsonl", peer=peer
        )


def themes(bench):
    from themes import peer as make_peer

    svm = make_peer(letters=True)

    def read(data):
        return zip(*((row.text.transcript, row.intent) for row in load_split(data, "test")), strict=True)

    for count, size in sizes(bench, 100, 1_000, "sentence"):
        data = bench.sentences(count)
        peer = beside(bench, "scikit-learn", "sklearn", lambda data: svm.fit(*read(data)), data)
        yield timed(bench, "train-themes", size, data=data, output="themes", peer=peer)
    model = bench.made(f"themes-{count}", lambda path: hf_slu.train_themes(data, path))
    for count, size in sizes(bench, 1, 10_000, "sentence"):
        data = bench.sentences(count)
        peer = beside(bench, "scikit-learn", "sklearn", lambda data: svm.predict(next(read(data))), data)
        yield timed(bench, "predict", size, model, data, what="`predict`, themes", peer=peer)


def score(bench):
    def write(folder):
        folder.mkdir()
        scoring.write_inputs(folder, count)

    def with_jiwer(*files):
        jiwer.process_words(
            *([json.loads(line)["text"] for line in f.read_text().splitlines()] for f in files)
        )

    import jiwer

    for count, size in sizes(bench, 100, 30_000, "row"):
        files = [bench.made(f"scoring-{count}", write) / f"{side}.plain.jsonl" for side in ("ref", "hyp")]
        yield timed(bench, "score", size, *files, peer=beside(bench, "jiwer", "jiwer", with_jiwer, *files))


def report(bench):
    soundfile.write(audio := bench.fresh("a.wav"), np.random.default_rng(0).normal(0, 0.1, 80_000), 16_000)
    for count, size in sizes(bench, 100, 30_000, "row"):
        files = bench.fresh("said.jsonl"), bench.fresh("heard.jsonl")
        for file, rows in zip(files, zip(*report_inputs.rows(count, audio), strict=True), strict=True):
            write_manifest(file, rows)
        yield timed(bench, "report", size, *files, output="report.html")


SECTIONS = {
    section.__name__: section
    for section in (
        *(prepare, synthesize, train, adapt, lm, calibrate, predict),
        *(tagger, themes, score, report, export, publish),
    )
}
