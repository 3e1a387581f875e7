import itertools

import pytest

import hf_slu


@pytest.fixture
def source(tmp_path):
    return tmp_path / "source"


@pytest.fixture
def convert(tmp_path, source):
    """Prepare `source`, or a path, into a new folder. Give that folder and the summaries."""
    numbers = itertools.count()

    def run(corpus, path=source, **options):
        output = tmp_path / f"prepared{next(numbers)}"
        return output, hf_slu.prepare(corpus, path, output, **options)

    return run
