import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def public_data():
    """The folder of public corpora that HF_SLU_DATA names."""
    if "HF_SLU_DATA" not in os.environ:
        pytest.skip("HF_SLU_DATA is not set")
    return Path(os.environ["HF_SLU_DATA"])
