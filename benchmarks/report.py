"""`hf-slu report` on 100,000 invented rows, beside `hf-slu score` on the same. Times are those of one core.

python benchmarks/report.py [ROWS]
"""

import argparse
import tempfile
from pathlib import Path

from common.costs import peak_gigabytes, timed
from inputs.predictions import write_predictions

import hf_slu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="?", default=100_000)
    count = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as scratch:
        files, page = write_predictions(Path(scratch), count), Path(scratch, "report.html")
        _, seconds = timed(lambda: hf_slu.score(*files, by_label=True, bootstrap=1000))
        print(f"score --by-label --bootstrap 1000: {seconds:.1f} s, {peak_gigabytes():.2f} GB")
        _, seconds = timed(lambda: hf_slu.report(*files, output=page))
        print(f"report: {seconds:.1f} s, {peak_gigabytes():.2f} GB")
        print(f"The page takes {page.stat().st_size / 1e6:.1f} MB.")


if __name__ == "__main__":
    main()
