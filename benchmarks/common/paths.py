"""Where things are."""

import os
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
HF_SLU = Path(sys.executable).with_name("hf-slu")
CACHE = Path(os.environ.get("HF_SLU_CACHE", Path(tempfile.gettempdir(), "hf_slu_frame_scores")))


def public_data() -> Path:
    if "HF_SLU_DATA" not in os.environ:
        sys.exit("HF_SLU_DATA must name the folder of the public corpora")
    return Path(os.environ["HF_SLU_DATA"])
