"""The speed targets: throughput, what int8 costs, flat memory, and a cold start."""

import sys
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile
from common.paths import HF_SLU
from peers.packed import UsualCode
from transformers import pipeline

import hf_slu
from hf_slu import SLUPipeline
from hf_slu.corpora.data import load_split
from hf_slu.inference.pipeline import TASK
from hf_slu.workflows.adapt import DEFAULT_BASE
from speed.table import Row, Skipped, seconds
from speed.workbench import Workbench

MANY_ORDERS, FEW_ORDERS, ADAPTED_ORDERS = 48, 5, 8
STARTS = 3


def setup(bench: Workbench) -> list[Row]:
    """Make the slow things, so that a later run only measures."""
    bench.in_int8(bench.small_model)
    bench.in_int8(bench.thesis_model)
    _long_inputs(bench)
    bench.in_int8(_adapted(bench))
    return []


def _orders(bench: Workbench, count: int) -> tuple[list[Path], str]:
    """Give real recordings, and their description."""
    files = [row.audio.file for row in load_split(bench.coffee_data, "test")][: bench.scaled(count)]
    return files, f"{len(files)} orders, {sum(soundfile.info(file).duration for file in files):.0f} s"


def _against(ours: float, theirs: float) -> str:
    return f"{seconds(ours)}, **{theirs / ours:.1f}×**"


def _thesis_rivals(bench: Workbench, warm_up: Path) -> tuple[UsualCode, dict[str, SLUPipeline]]:
    """Give the usual code, and our pipelines, once sure that it computes what the float one does."""
    usual = UsualCode(bench.thesis_model)
    ours = {
        "Default settings": pipeline(TASK, model=bench.thesis_model),
        "int8": pipeline(TASK, model=bench.in_int8(bench.thesis_model)),
    }
    (expected,) = usual.frame_scores([warm_up])
    (found,) = next(ours["Default settings"].frame_scores([warm_up]))
    np.testing.assert_allclose(found, expected, atol=1e-4)
    ours["int8"](warm_up)
    return usual, ours


def many_files(bench: Workbench) -> Iterator[Row]:
    files, heard = _orders(bench, MANY_ORDERS)
    usual, ours = _thesis_rivals(bench, files[0])
    in_order = bench.time(usual, files)
    by_length = bench.time(usual, sorted(files, key=lambda file: soundfile.info(file).frames))
    peer = f"packed: {seconds(in_order)}; given sorted files, {seconds(by_length)}"
    for name, slu in ours.items():
        yield Row(
            f"{name}, many files", heard, pipeline=_against(bench.time(slu, files), in_order), peer=peer
        )


def one_clip(bench: Workbench) -> Iterator[Row]:
    files, heard = _orders(bench, FEW_ORDERS)
    usual, ours = _thesis_rivals(bench, files[0])
    theirs = bench.time(usual, files, batch_size=1)
    for name, slu in ours.items():
        result = _against(sum(bench.time(slu, file) for file in files), theirs)
        yield Row(f"{name}, one clip at a time", heard, pipeline=result, peer=f"packed: {seconds(theirs)}")


def _adapted(bench: Workbench) -> Path:
    base = bench.base or DEFAULT_BASE
    domain = bench.coffee_data / "coffee_maker.yaml"
    return bench.made(base.replace("/", "-"), lambda path: hf_slu.adapt(domain, path, base=base))


def adapted(bench: Workbench) -> Iterator[Row]:
    """The stock pipeline is given samples, since it cannot read files without ffmpeg. It only transcribes."""
    files, heard = _orders(bench, ADAPTED_ORDERS)
    base = bench.base or DEFAULT_BASE
    clips = [soundfile.read(file, dtype="float32")[0] for file in files]
    times = []
    for model, inputs in ((bench.in_int8(_adapted(bench)), files), (base, clips)):
        slu = pipeline(TASK, model=model, dtype="float32")
        slu(clips[0][:16_000])
        times.append(bench.time(slu, inputs))
    what = f"`adapt` on {base.split('/')[-1]}, int8"
    yield Row(what, heard, pipeline=_against(*times), peer=f"stock pipeline: {seconds(times[1])}")


def int8_cost(bench: Workbench) -> Iterator[Row]:
    if not bench.coffee:
        raise Skipped("name the models with --coffee")
    for model in bench.coffee:
        copy, data = bench.in_int8(model), bench.coffee_data
        exact = hf_slu.predict(model, data)
        rounded = hf_slu.predict(copy, data)
        ours, theirs = (f"{hf_slu.score(data, rows)['cver']:.2%}" for rows in (rounded, exact))
        result = f"**{ours}**"
        if hf_slu.SLUConfig.from_pretrained(model).encoder_config is None:
            pairs = zip(rounded, hf_slu.predict(copy, data, batch_size=1), strict=True)
            result += f"; the batch changes {sum(one['text'] != other['text'] for one, other in pairs)} texts"
        yield Row(f"CVER of {model.name} in int8", f"{len(exact)} orders", result, peer=f"float: {theirs}")


def _long_inputs(bench: Workbench) -> list[tuple[str, Path]]:
    files = [file for _, file in bench.turns]

    def recording(minutes: int) -> tuple[str, Path]:
        def write(path: Path) -> None:
            with soundfile.SoundFile(path, "w", soundfile.info(files[0]).samplerate, 1) as sound:
                for file in cycle(files):
                    sound.write(np.pad(soundfile.read(file)[0], (0, sound.samplerate // 2)))
                    if sound.frames >= 60 * minutes * sound.samplerate:
                        return

        return f"one recording, {minutes} min", bench.made(f"{minutes}-minutes.flac", write)

    def short_clips(count: int) -> tuple[str, Path]:
        shortest = cycle(sorted(files, key=lambda file: file.stat().st_size)[: len(files) // 4])
        rows = [{"id": str(number), "audio": next(shortest)} for number in range(count)]
        return f"{count:,} short clips", bench.manifest(f"short-{count}", rows)

    return [
        ("10 clips", bench.clips(10)),
        *(recording(bench.scaled(minutes)) for minutes in (6, 60)),
        *(short_clips(bench.scaled(count)) for count in (2_000, 20_000)),
    ]


def flat_memory(
    bench: Workbench, what: str = "Memory, small model", model: Path | None = None
) -> Iterator[Row]:
    least = None
    for name, path in _long_inputs(bench):
        command = ("predict", model or bench.small_model, path, "--output", bench.fresh("out.jsonl"))
        time, megabytes = bench.run(HF_SLU, *command)
        least = least or megabytes
        yield Row(what, name, command=f"{seconds(time)}; {megabytes:.0f} MB, **{megabytes / least:.2f}×**")


def thesis_memory(bench: Workbench) -> Iterator[Row]:
    return flat_memory(bench, "Memory, thesis network", bench.thesis_model)


def cold_start(bench: Workbench) -> Iterator[Row]:
    ours = (HF_SLU, "predict", bench.small_model, bench.turns[0][1])
    theirs = (sys.executable, "-c", "from transformers import pipeline")
    ours, theirs = np.min([[bench.run(*each)[0] for each in (ours, theirs)] for _ in range(STARTS)], axis=0)
    result = f"{seconds(ours)}, **{ours - theirs:+.1f} s**"
    yield Row("Cold start", "1 clip", command=result, peer=f"importing `pipeline`: {seconds(theirs)}")


SECTIONS = {
    "many-files": many_files,
    "one-clip": one_clip,
    "adapted": adapted,
    "cold-start": cold_start,
    "memory": flat_memory,
    "int8-cost": int8_cost,
}
ON_REQUEST = {"setup": setup, "thesis-memory": thesis_memory}
