import pytest

from fuzz import PARSERS, accepts


@pytest.mark.parametrize("parser", PARSERS)
def test_damaged_input_is_read_or_refused_with_our_own_error(parser, tmp_path):
    assert {accepts(parser, seed, tmp_path) for seed in range(200)} == {True, False}
