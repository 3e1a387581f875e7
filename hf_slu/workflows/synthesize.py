"""Voice tagged text into training data."""

import logging
import random
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

import soundfile

from hf_slu.audio.signal import RATES, Audio
from hf_slu.audio.voices import Voice, espeak_voices, piper_voices
from hf_slu.corpora.data import load_split, split_names
from hf_slu.corpora.domain_file import read_domain
from hf_slu.corpora.manifest import write_manifest
from hf_slu.corpora.sentences import is_domain, read_sentences
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError, located
from hf_slu.files import PathLike, new_folder
from hf_slu.parallel import cores
from hf_slu.progress import track
from hf_slu.text.normalization import join_elisions, normalize
from hf_slu.text.tagged import STAR, TaggedText

logger = logging.getLogger(__name__)

MAX_VOICES = 1_000
MAX_WORDS = 1_000


class Synthesized(NamedTuple):
    """What one split of the output holds."""

    utterances: int
    speakers: int
    seconds: float


class _Take(NamedTuple):
    id: str
    sentence: Utterance
    text: TaggedText
    language: str
    voice: Voice


def synthesize(
    source: PathLike,
    output: PathLike,
    *,
    language: str | None = None,
    voices: int = 40,
    repeats: int = 1,
    sample_rate: int = 16_000,
    piper: Sequence[str] | str = (),
    sentences: int = 1_000,
    seed: int = 0,
) -> dict[str, Synthesized]:
    """Write `output/train.jsonl` and its audio, with each sentence said by `repeats` of the `voices`.

    `source` is a text file with one tagged sentence a line, a manifest, a folder of splits, which the
    output keeps, or a domain file, from which that many `sentences` are drawn.
    `language` overrides the rows' own; with neither, it is English. `piper` names Piper
    models to use in place of espeak-ng.
    """
    if not 1 <= repeats <= voices <= MAX_VOICES:
        raise SLUError(
            f"repeats ({repeats}) must be from 1 to voices ({voices}), and voices at most {MAX_VOICES}"
        )
    if sample_rate not in RATES or sample_rate > 192_000:
        raise SLUError(f"the sample rate must be from {RATES[0]} to 192000 Hz, not {sample_rate}")
    splits = _read_splits(Path(source), language, sentences, seed)
    if not language and not all(sentence.language for rows in splits.values() for sentence in rows):
        logger.info("Rows that name no language are read as English; --language chooses another.")

    piper = [piper] if isinstance(piper, str) else piper
    count = voices * len(splits)
    everyone: Sequence[Voice] = piper_voices(piper, count, seed) if piper else espeak_voices(count, seed)
    rng = random.Random(seed)
    share = len(everyone) // len(splits)
    takes = {
        split: list(_cast(rows, everyone[number * share : (number + 1) * share], repeats, language, rng))
        for number, (split, rows) in enumerate(splits.items())
    }
    # Piper uses every core by itself, and its noise repeats only if sentences come in order.
    with new_folder(output) as folder, ThreadPoolExecutor(1 if piper else cores()) as pool:
        return {split: _record(takes[split], folder, split, sample_rate, pool) for split in takes}


def say(text: TaggedText, voice: Voice, language: str, sample_rate: int) -> Audio:
    """Voice the normalised words, so that a number is said as training will spell it."""
    return voice.speak(join_elisions(normalize(text, language).transcript), language).resample(sample_rate)


def _read_splits(source: Path, language: str | None, sentences: int, seed: int) -> dict[str, list[Utterance]]:
    if source.is_dir():
        splits = {split: load_split(source, split) for split in split_names(source) or ["train"]}
    elif is_domain(source):
        domain = read_domain(source, language)
        drawn = enumerate((pair for pair in domain.sentences(sentences, seed) if pair[1].words), 1)
        rows = [
            Utterance(str(number), text=text, intent=intent, language=domain.language, origin=str(source))
            for number, (intent, text) in drawn
        ]
        splits = {"train": rows}
    else:
        splits = {"train": read_sentences(source)}
    if not any(splits.values()):
        raise SLUError(f"{source} holds no sentence")
    return splits


def _cast(
    sentences: list[Utterance],
    voices: Sequence[Voice],
    repeats: int,
    language: str | None,
    rng: random.Random,
) -> Iterator[_Take]:
    """Share the sentences evenly among the voices, and check each before any is voiced."""
    in_turn = cycle(rng.sample(voices, len(voices)))
    for sentence in sentences:
        text = sentence.text or TaggedText()
        spoken_in = language or sentence.language or "en"
        words = normalize(text, spoken_in).words
        if not 1 <= len(words) <= MAX_WORDS:
            raise SLUError(
                f"{sentence.origin}: a sentence must have from 1 to {MAX_WORDS} words, not {len(words)}"
            )
        if STAR in words:
            raise SLUError(f"{sentence.origin}: a star cannot be voiced; write the words that it stands for")
        for number, voice in enumerate(islice(in_turn, repeats), 1):
            yield _Take(
                sentence.id if repeats == 1 else f"{sentence.id}-{number}", sentence, text, spoken_in, voice
            )


def _record(takes: list[_Take], folder: Path, split: str, rate: int, pool: ThreadPoolExecutor) -> Synthesized:
    def voice_into(path: Path, take: _Take) -> float:
        with located(take.sentence.origin):
            audio = say(take.text, take.voice, take.language, rate)
        soundfile.write(path, audio.samples.T, rate)
        return audio.duration

    (folder / "audio").mkdir(exist_ok=True)
    paths = [folder / "audio" / f"{split}-{number:06d}.flac" for number in range(len(takes))]
    seconds = sum(track(pool.map(voice_into, paths, takes), f"Voicing {split}", len(takes)))
    write_manifest(folder / f"{split}.jsonl", map(_row, paths, takes))
    return Synthesized(len(takes), len({take.voice.speaker for take in takes}), seconds)


def _row(path: Path, take: _Take) -> dict[str, Any]:
    row = {"id": take.id, "audio": path, "text": str(take.text), "speaker": take.voice.speaker}
    row |= {"language": take.language, "intent": take.sentence.intent}
    if any(concept.value for concept in take.text.concepts):
        row["concepts"] = [{"label": concept.label, "value": concept.value} for concept in take.text.concepts]
    # What described the row's former audio would be wrong for the new one.
    stale = ("start", "end", "channel", "duration", "words", "concepts", "score", "accepted", *row)
    row |= {name: value for name, value in take.sentence.extra.items() if name not in stale}
    return {name: value for name, value in row.items() if value is not None}
