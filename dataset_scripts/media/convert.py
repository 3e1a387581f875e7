"""Convert MEDIA: `python convert.py SOURCE OUTPUT [OPTIONS]`."""

import sys

from hf_slu.cli import main

if __name__ == "__main__":
    sys.argv[1:1] = ["prepare", "media"]
    main()
