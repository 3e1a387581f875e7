"""Times every feature through each interface, and the speed targets, and prints one table.

    python benchmarks/run.py [SECTION...] [--model MODEL] [--coffee MODEL]... [--cpu-time]

A section is a feature or a target; `features` and `targets` name them all. `setup` only makes the models and
inputs, which are kept in --work: remove that folder after changing a model. The targets that hear real speech
need HF_SLU_DATA.
"""

import argparse
import logging
import os
from pathlib import Path

from speed import features, targets
from speed.table import HEADER, Skipped
from speed.workbench import Workbench
from transformers.utils import logging as transformers_logging

GROUPS = {"targets": targets.SECTIONS, "features": features.SECTIONS}
SECTIONS = targets.SECTIONS | features.SECTIONS | targets.ON_REQUEST


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sections", nargs="*", default=list(GROUPS), help=", ".join([*GROUPS, *SECTIONS]))
    parser.add_argument("--work", type=Path, default=Path("runs/bench"))
    parser.add_argument("--model", type=Path, help="The demo's model. By default it is trained, once.")
    parser.add_argument(
        "--coffee", type=Path, action="append", default=[], help="Trained on the coffee orders."
    )
    parser.add_argument("--base", help="The recogniser to adapt; by default, that of `adapt`.")
    parser.add_argument("--scale", type=float, default=1, help="Multiplies the sizes of the large inputs.")
    parser.add_argument("--cpu-time", action="store_true", help="For a busy machine; set OMP_NUM_THREADS=1.")
    options = vars(parser.parse_args())
    names = [name for given in options.pop("sections") for name in GROUPS.get(given, [given])]
    if unknown := set(names) - set(SECTIONS):
        parser.error(f"no section is named {', '.join(unknown)}")

    logging.getLogger("hf_slu").setLevel(logging.ERROR)
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    bench = Workbench(**options)
    print(f"{'CPU time' if bench.cpu_time else 'Clock time'}, {os.cpu_count()} cores.\n\n{HEADER}")
    for name in names:
        try:
            for row in SECTIONS[name](bench):
                print(row, flush=True)
        except Skipped as reason:
            print(f"| {name} | skipped: {reason} | | | | |", flush=True)


if __name__ == "__main__":
    main()
