"""The YAML header of a card, which the Hub validates and indexes."""

import re
from collections.abc import Iterator, Sequence

from huggingface_hub import EvalResult, ModelCardData

from hf_slu.cards.facts import Facts
from hf_slu.model_folder import SPEECH, TAGGER, THEMES
from hf_slu.scoring.figures import FIGURES
from hf_slu.text.languages import without_region

_TASKS = {
    SPEECH: "automatic-speech-recognition",
    TAGGER: "token-classification",
    THEMES: "text-classification",
}
_TAGS = ["hf_slu", "spoken-language-understanding"]
# On the Hub, `cer` is the character error rate.
_METRIC_TYPES = {"cer": "concept_error_rate", "character_error_rate": "cer", "intent_accuracy": "accuracy"}


def complete_metadata(data: ModelCardData, facts: Facts, repo_id: str | None, tags: Sequence[str]) -> None:
    """Fill in what `data` lacks, and bring its results up to date. What a user set stays."""
    kind = facts.config["model_type"]
    base = facts.record.base
    language = re.fullmatch("[a-z]{2,3}", without_region(facts.language or ""))
    defaults = {
        "library_name": "transformers" if kind == SPEECH else "hf_slu",
        "pipeline_tag": _TASKS[kind],
        "language": language and [language[0]],
        "base_model": base and base.hub_id,
        "datasets": [each for each in facts.data if "/" in each] or None,
        **(base.licence if base and not data.get("license") else {}),
    }
    for key, value in defaults.items():
        data[key] = data.get(key, value)
    data.tags = list(dict.fromkeys([*(data.tags or ()), *tags, *_TAGS, *["onnx"] * facts.is_exported]))
    results = [*(data.eval_results or ()), *_results(facts)]
    data.eval_results = list({(r.unique_identifier, r.metric_type): r for r in results}.values()) or None
    name = repo_id and repo_id.rpartition("/")[2]
    data.model_name = (name or data.model_name or "hf_slu model") if results else None


def _results(facts: Facts) -> Iterator[EvalResult]:
    for scores in facts.scores:
        for name, value in scores.headlines().items():
            yield EvalResult(
                task_type=_TASKS[facts.config["model_type"]],
                dataset_type=scores.data,
                dataset_name=scores.data,
                dataset_split=scores.split,
                dataset_config=scores.condition or None,
                metric_type=_METRIC_TYPES.get(name, name),
                metric_name=FIGURES[name].title + facts.caveat(scores),
                metric_value=round(100 * value, 2) if FIGURES[name].is_rate else round(value, 4),
            )
