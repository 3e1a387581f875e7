"""`hf-slu train`, as a script that `accelerate launch` can start."""

import sys

from hf_slu.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
