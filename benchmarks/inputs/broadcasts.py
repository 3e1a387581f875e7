"""An invented broadcast corpus: each programme is a hard link to one hour of shaped noise."""

import os
import random
from pathlib import Path

import numpy as np
import soundfile

RATE = 16_000
SEGMENTS_AN_HOUR = 900
SEGMENT_SECONDS = 3600 // SEGMENTS_AN_HOUR
WORDS_A_SEGMENT = 13


def _write_hour(path: Path) -> None:
    rng = np.random.default_rng(0)
    syllables = np.sin(np.linspace(0, 4 * np.pi * 60, 60 * RATE)) ** 2
    with soundfile.SoundFile(path, "w", RATE, 1) as sound:
        for _ in range(60):
            sound.write(0.02 * syllables * np.convolve(rng.normal(size=60 * RATE), np.hanning(8), "same"))


def write_broadcasts(folder: Path, hours: int) -> None:
    """Write the same segments as QUAERO's `.trs` and `.ne` files, and as a Kaldi directory."""
    folder.mkdir()
    rng = random.Random(0)
    vocabulary = ["".join(rng.choices("abcdeéilmnoprstu", k=rng.randint(2, 9))) for _ in range(20_000)]
    _write_hour(folder / "hour.wav")
    kaldi: dict[str, list[str]] = {"wav.scp": [], "segments": [], "text": [], "utt2spk": []}
    for name in (f"programme{hour:03d}" for hour in range(hours)):
        os.link(folder / "hour.wav", folder / f"{name}.wav")
        kaldi["wav.scp"].append(f"{name} {folder / name}.wav")
        turns, entities = [], []
        for start in range(0, 3600, SEGMENT_SECONDS):
            end = start + SEGMENT_SECONDS
            first, last, *rest = rng.choices(vocabulary, k=WORDS_A_SEGMENT)
            person = f"<name.first> {first} </name.first> <name.last> {last} </name.last>"
            entities.append(f"<pers.ind> {person} </pers.ind> {' '.join(rest)}")
            words = " ".join([first, last, "euh", *rest])
            turns.append(f'<Turn speaker="s" startTime="{start}" endTime="{end}">{words}</Turn>')
            kaldi["segments"].append(f"{name}_{start:04d} {name} {start} {end}")
            kaldi["text"].append(f"{name}_{start:04d} {entities[-1]}")
            kaldi["utt2spk"].append(f"{name}_{start:04d} {name}")
        (folder / f"{name}.trs").write_text("\n".join(["<Trans>", *turns, "</Trans>"]), encoding="utf-8")
        (folder / f"{name}.ne").write_text("\n".join(entities), encoding="iso-8859-1")
    for name, lines in kaldi.items():
        (folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
