"""SLURP: English commands to a home assistant."""

import logging
from collections.abc import Iterator
from pathlib import Path

from hf_slu.audio.reading import AudioSource
from hf_slu.corpora.formats.slurp import read_gold
from hf_slu.corpora.items import NO_AUDIO, Item, Part, Skipped
from hf_slu.corpora.source import Source
from hf_slu.corpora.utterance import Utterance

logger = logging.getLogger(__name__)

_SYNTHETIC = "train_synthetic"
_SPLITS = ("train", _SYNTHETIC, "devel", "test")


def read_slurp(source: Source) -> Iterator[Part]:
    """Yield a row for each recording or, as the audio is a separate download, for each sentence."""
    paths = source.require(*(f"{split}.jsonl{packing}" for split in _SPLITS for packing in ("", ".gz")))
    text_only = not source.recordings and not source.audio
    if text_only:
        logger.warning("No audio under %s, so the rows are text alone; --audio names its folder", source.root)
    for path in paths:
        if path.with_suffix("") not in paths:  # An archive beside its content.
            split = path.name.lower().partition(".")[0]
            yield Part(split, _sentences(path) if text_only else _recordings(path, split, source))


def _sentences(path: Path) -> Iterator[Item]:
    return (Utterance(gold.id, None, gold.text, gold.intent, origin=gold.origin) for gold in read_gold(path))


def _recordings(path: Path, split: str, source: Source) -> Iterator[Item]:
    near = path.parent / ("slurp_synth" if split == _SYNTHETIC else "slurp_real") / path.name
    for gold in read_gold(path):
        if not gold.recordings:
            yield Skipped("no recording listed", gold.origin)
        for name in gold.recordings:
            if recording := source.recording(name, near):
                yield Utterance(name, AudioSource(recording), gold.text, gold.intent, origin=gold.origin)
            else:
                yield Skipped(NO_AUDIO, f"{gold.origin}: {name}")
