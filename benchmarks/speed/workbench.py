"""The clock, and the models and inputs that the sections share. Each is made once, in the work folder."""

import os
import random
import resource
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import soundfile
import torch
from common.costs import run_command
from common.paths import EXAMPLES, public_data

import hf_slu
from hf_slu.corpora.data import load_split
from hf_slu.corpora.manifest import write_manifest
from hf_slu.corpora.utterance import Utterance
from hf_slu.files import atomic_path
from hf_slu.model.loading import SpeechModel
from speed.table import Skipped


@dataclass
class Workbench:
    work: Path
    model: Path | None
    coffee: list[Path]
    base: str | None
    scale: float
    cpu_time: bool
    warmed: set[str] = field(default_factory=set)

    def now(self) -> float:
        if not self.cpu_time:
            return time.perf_counter()
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    def time(self, function: Callable[..., object], *arguments: Any, **options: Any) -> float:
        start = self.now()
        function(*arguments, **options)
        return self.now() - start

    def run(self, *command: object) -> tuple[float, float]:
        """Give a whole process's seconds, and its peak megabytes."""
        done = run_command(*command)
        return done.cpu_seconds if self.cpu_time else done.seconds, done.megabytes

    def scaled(self, count: int) -> int:
        return max(round(count * self.scale), 1)

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        if not (path := self.work.absolute() / name).exists():
            with atomic_path(path) as draft:
                make(draft)
        return path

    def manifest(self, name: str, rows: Iterable[dict]) -> Path:
        write_manifest(path := self.work.absolute() / f"{name}.jsonl", rows)
        return path

    def fresh(self, name: str = "output") -> Path:
        """Give a path that nothing has, which goes when the run ends."""
        return Path(tempfile.mkdtemp(dir=self._scratch.name), name)

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory:
        return tempfile.TemporaryDirectory()

    @cached_property
    def corpus(self) -> Path:
        return self.made("corpus", lambda path: hf_slu.prepare("media", EXAMPLES / "hotel_calls", path))

    @cached_property
    def small_model(self) -> Path:
        recipe = EXAMPLES / "hotel_curriculum.yaml"
        return self.model or self.made(
            "model", lambda path: hf_slu.train(recipe, data=self.corpus, output=path)
        )

    @cached_property
    def thesis_model(self) -> Path:
        """Its weights are random, which makes no difference to its time. It has no language model."""

        def make(path: Path) -> None:
            torch.manual_seed(0)
            tokenizer = hf_slu.SLUTokenizer.from_pretrained(self.small_model)
            network = hf_slu.SLUForCTC(hf_slu.SLUConfig(vocab_size=tokenizer.vocab_size))
            SpeechModel(network, tokenizer, hf_slu.SLUFeatureExtractor()).save(path)

        return self.made("thesis", make)

    def in_int8(self, model: Path) -> Path:
        return self.made(f"{model.name}-int8", lambda path: hf_slu.export(model, path, int8=True))

    @property
    def coffee_data(self) -> Path:
        if "HF_SLU_DATA" not in os.environ:
            raise Skipped("HF_SLU_DATA is not set")
        return public_data() / "coffee"

    @cached_property
    def turns(self) -> list[tuple[Utterance, Path]]:
        """The demo's turns, held-out ones first, each in a FLAC file."""
        rows = [row for split in ("test", "validation", "train") for row in load_split(self.corpus, split)]

        def write(folder: Path) -> None:
            folder.mkdir()
            for row in rows:
                audio = row.audio.read()
                soundfile.write(folder / f"{row.id}.flac", audio.samples.T, audio.rate)

        folder = self.made("turns", write)
        return [(row, folder / f"{row.id}.flac") for row in rows]

    def clips(self, count: int) -> Path:
        """Give a manifest of so many turns, repeated if need be."""
        turns = enumerate(islice(cycle(self.turns), count))
        rows = [
            {"id": str(n), "audio": file, "text": str(row.text), "language": "fr"} for n, (row, file) in turns
        ]
        return self.manifest(f"clips-{count}", rows)

    def sentences(self, count: int) -> Path:
        """Give a manifest of different sentences, each of two turns. Its intent is its first label."""

        def rows() -> Iterator[dict]:
            rng = random.Random(0)
            texts = [row.text for row, _ in self.turns if row.text.concepts]
            for number in range(count):
                first, second = rng.sample(texts, 2)
                text, intent = f"{first} {second}", first.concepts[0].label
                yield {"id": str(number), "text": text, "intent": intent, "language": "fr"}

        return self.manifest(f"sentences-{count}", list(rows()))
