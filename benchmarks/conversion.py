"""Speed and memory of `hf-slu prepare`, as a whole command, on an invented broadcast corpus.

    python benchmarks/conversion.py --hours 100
    python benchmarks/conversion.py --hours 10 --corpus kaldi --lhotse    # after `pip install lhotse`

Every programme is a hard link to one hour of shaped noise at 16 kHz, so the source is read from the page
cache. The output takes about 60 MB an hour of the temporary folder.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

RATE = 16_000
SEGMENTS_AN_HOUR = 900
SEGMENT_SECONDS = 3600 // SEGMENTS_AN_HOUR
WORDS_A_SEGMENT = 13

# Lhotse's way to the same result: shards of utterances as FLAC, with their text.
LHOTSE = """
import os, sys
from lhotse import CutSet, load_kaldi_data_dir

recordings, supervisions, _ = load_kaldi_data_dir(sys.argv[1], 16000)
cuts = CutSet.from_manifests(recordings, supervisions).trim_to_supervisions(keep_overlapping=False)
os.mkdir(sys.argv[2])
cuts.to_eager().to_shar(sys.argv[2], {"recording": "flac"}, 500, num_jobs=len(os.sched_getaffinity(0)))
"""


def write_hour(path: Path) -> None:
    rng = np.random.default_rng(0)
    syllables = np.sin(np.linspace(0, 4 * np.pi * 60, 60 * RATE)) ** 2
    with soundfile.SoundFile(path, "w", RATE, 1) as sound:
        for _ in range(60):
            sound.write(0.02 * syllables * np.convolve(rng.normal(size=60 * RATE), np.hanning(8), "same"))


def write_source(folder: Path, hours: int) -> None:
    """Write the same segments as QUAERO's `.trs` and `.ne` files, and as a Kaldi directory."""
    rng = random.Random(0)
    vocabulary = ["".join(rng.choices("abcdeéilmnoprstu", k=rng.randint(2, 9))) for _ in range(20_000)]
    write_hour(folder / "hour.wav")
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


def measure(name: str, command: list[str], source: Path, hours: int) -> None:
    output = source.with_name(name)
    began = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen([*command, source, output]).pid, 0)
    seconds = time.perf_counter() - began
    if status:
        sys.exit(f"{name} failed")
    written = sum(path.stat().st_size for path in output.rglob("*"))
    print(
        f"{name}: {hours} h in {seconds:.1f} s ({usage.ru_utime + usage.ru_stime:.1f} s of CPU), "
        f"{60 * hours / seconds:.0f} hours a minute, largest process {usage.ru_maxrss / 1024:.0f} MB, "
        f"{written / 2**20:.0f} MB written",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--hours", type=int, default=100)
    parser.add_argument("--corpus", choices=["quaero", "kaldi"], default="quaero")
    parser.add_argument("--lhotse", action="store_true", help="also convert the Kaldi directory with Lhotse")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "source")
        source.mkdir()
        write_source(source, options.hours)
        hf_slu = [sys.executable, "-c", "from hf_slu.cli import main; main()"]
        measure("hf-slu", [*hf_slu, "prepare", options.corpus], source, options.hours)
        if options.lhotse:
            measure("Lhotse", [sys.executable, "-c", LHOTSE], source, options.hours)


if __name__ == "__main__":
    main()
