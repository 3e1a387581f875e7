import pytest

import hf_slu


def errors(folder, reference):
    for name, text in {"said.trn": reference, "heard.trn": "b b"}.items():
        (folder / name).write_text(f"{text} (ana_1)")
    return hf_slu.score(folder / "said.trn", folder / "heard.trn")["wer"]


@pytest.mark.parametrize(
    ("reference", "most", "cause"),
    [
        (lambda depth: "{ a / " * depth + "b" + " }" * depth + " b", 32, "nested more than 32 deep"),
        (lambda width: ("{ " + "a / " * (width - 1) + "b } ") * 2, 243, "more than 60,000 pairs"),
    ],
    ids=["deep", "wide"],
)
def test_alternations_are_scored_up_to_their_limit(tmp_path, reference, most, cause):
    assert errors(tmp_path, reference(most)) == 0
    with pytest.raises(hf_slu.SLUError, match=cause):
        errors(tmp_path, reference(most + 1))
