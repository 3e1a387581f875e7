import pytest

from hf_slu import SLUError
from hf_slu.corpora.value_lists import read_values
from hf_slu.text.spoken import Spoken
from scripted import tokenizer_with

SPOKEN = Spoken("en", tokenizer_with().alphabet)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("towns.txt", "\ufeffNi\u0302mes\r\n\r\n  Paris,  Texas\r\nNîmes\r\n"),
        ("towns.csv", 'Nîmes\n"Paris, Texas"\n'),
        ("towns.csv", "Town;\nNîmes;\n;\nParis, Texas;\n"),
        ("towns.tsv", "name\t\nNîmes\t\nParis, Texas\n"),
        ("list.csv", 'sep=;\nCities\nNîmes\n"Paris,\nTexas"\n'),
    ],
)
def test_a_list_gives_the_same_values_however_it_was_saved(name, content, tmp_path):
    (tmp_path / name).write_bytes(content.encode())
    assert read_values(tmp_path / name, "city", SPOKEN).phrases == {
        "nimes": "Nîmes",
        "paris texas": "Paris, Texas",
    }


def test_a_second_column_is_refused(tmp_path):
    (tmp_path / "towns.csv").write_text("Lille\nParis,75\n")
    with pytest.raises(SLUError, match="line 2: a list of values has one column"):
        read_values(tmp_path / "towns.csv", "city", SPOKEN)


def test_values_that_are_said_alike_are_reported_without_a_flood(tmp_path, caplog):
    (tmp_path / "towns.txt").write_text("".join(f"{'o' * n}h\n{'O' * n}h\n" for n in range(1, 100)))
    assert len(read_values(tmp_path / "towns.txt", "city", SPOKEN).phrases) >= 99
    assert "'Oh' is said like 'oh'" in caplog.text
    assert len(caplog.records) < 10


def test_a_title_above_the_header_is_refused(tmp_path):
    (tmp_path / "list.csv").write_text("Exported on Monday\n\ncity\nLille\n")
    with pytest.raises(SLUError, match="line 3: 'city' looks like a header"):
        read_values(tmp_path / "list.csv", "city", SPOKEN)
