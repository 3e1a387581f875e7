"""Speed and memory of `hf-slu prepare`, as a whole command, on an invented broadcast corpus.

    python benchmarks/conversion.py --hours 100
    python benchmarks/conversion.py --hours 10 --corpus kaldi --lhotse    # after `pip install lhotse`

Every programme is a hard link to one hour of shaped noise at 16 kHz, so the source is read from the page
cache. The output takes about 60 MB an hour of the temporary folder.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from common.costs import run_command
from common.paths import HF_SLU
from inputs.broadcasts import write_broadcasts

# Lhotse's way to the same result: shards of utterances as FLAC, with their text.
LHOTSE = """
import os, sys
from lhotse import CutSet, load_kaldi_data_dir

recordings, supervisions, _ = load_kaldi_data_dir(sys.argv[1], 16000)
cuts = CutSet.from_manifests(recordings, supervisions).trim_to_supervisions(keep_overlapping=False)
os.mkdir(sys.argv[2])
cuts.to_eager().to_shar(sys.argv[2], {"recording": "flac"}, 500, num_jobs=len(os.sched_getaffinity(0)))
"""


def measure(name: str, command: list[str], source: Path, hours: int) -> None:
    output = source.with_name(name)
    seconds, cpu_seconds, megabytes, _ = run_command(*command, source, output)
    written = sum(path.stat().st_size for path in output.rglob("*"))
    print(
        f"{name}: {hours} h in {seconds:.1f} s ({cpu_seconds:.1f} s of CPU), "
        f"{60 * hours / seconds:.0f} hours a minute, largest process {megabytes:.0f} MB, "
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
        write_broadcasts(source, options.hours)
        measure("hf-slu", [str(HF_SLU), "prepare", options.corpus], source, options.hours)
        if options.lhotse:
            measure("Lhotse", [sys.executable, "-c", LHOTSE], source, options.hours)


if __name__ == "__main__":
    main()
