"""A trained model's card."""

from collections.abc import Mapping, Sequence
from typing import Any

import yaml

_USAGE = """```python
import hf_slu
from transformers import pipeline

slu = pipeline("automatic-speech-recognition", model="path/or/id/of/this/model")
slu("recording.wav")
```"""


def model_card(stages: Sequence[Mapping[str, Any]], language: str | None) -> str:
    """Describe a model from the summaries of the stages that made it."""
    metadata = {"library_name": "transformers", "pipeline_tag": "automatic-speech-recognition"}
    tags = {"tags": ["hf_slu", "spoken-language-understanding"]} | (
        {"language": [language]} if language else {}
    )
    labels = "\n".join(f"    {label}" for label in stages[-1]["labels"]) or "None: it only transcribes."
    return "\n\n".join(
        [
            f"---\n{yaml.safe_dump(metadata | tags)}---",
            "# Spoken language understanding model",
            "Trained with hf_slu. It writes the words of a recording and the concepts in them, with times.",
            _USAGE,
            "## Training",
            "Error rates are greedy, on the validation split that also chose each stage's weights.",
            "| Stage | Hours | Epochs | WER | CER | CVER on words |\n|---|---|---|---|---|---|\n"
            + "\n".join(map(_row, stages)),
            "## Labels",
            f"{labels}\n",
        ]
    )


def _row(stage: Mapping[str, Any]) -> str:
    rates = ("–" if stage[name] is None else f"{stage[name]:.1%}" for name in ("wer", "cer", "u_cver"))
    return f"| {stage['stage']} | {stage['hours']} | {stage['epochs']} | {' | '.join(rates)} |"
