"""`adapt`: from templates or example sentences, and a pretrained recogniser, to one complete model folder."""

import os
from pathlib import Path
from typing import Any, cast

import yaml

from hf_slu.corpora.data import Data
from hf_slu.corpora.domain_file import read_domain
from hf_slu.files import PathLike, new_folder
from hf_slu.inference.parts import Parts
from hf_slu.model.loading import SpeechModel
from hf_slu.model.recognisers import load_recogniser
from hf_slu.text.transforms import LabelTransform
from hf_slu.workflows.fitting import searches
from hf_slu.workflows.lessons import Lesson
from hf_slu.workflows.sentences import is_domain, read_sentences

DEFAULT_BASE = "nvidia/parakeet-ctc-0.6b"


def adapt(
    source: Data, output: PathLike, *, base: PathLike = DEFAULT_BASE, language: str | None = None
) -> dict[str, Any]:
    """Make a model in `output` with no audio and no training, and say what it understands.

    Args:
        source: A domain file, or tagged sentences: a text file, or a manifest or data with their `intent`.
        base: Any Transformers CTC model, or a model of this package.
        language: Overrides that of the source; with neither, it is English.
    """
    # The source is read first, so that a mistake in it does not wait for a large download.
    if is_domain(source):
        rows, language = [], read_domain(cast(PathLike, source), language).language
    else:
        rows = read_sentences(source)
        language = language or next((row.language for row in rows if row.language), "en")
    with new_folder(output) as folder:
        model = load_recogniser(base, language)
        if is_domain(source):
            domain = read_domain(cast(PathLike, source), language, model.tokenizer.alphabet)
            lesson = Lesson.of_domain(domain, LabelTransform())
        else:
            lesson = Lesson.of_rows(rows, model.tokenizer, LabelTransform())
        parts = adapted_parts(model, lesson)
        model.save(folder)
        parts.save(folder, model.network.config)
        labels = sorted({label for _, label in lesson.material.nestings})
        summary = {"intents": list(parts.intents.intents) if parts.intents else [], "labels": labels}
        (folder / "README.md").write_text(_card(base, language, summary), encoding="utf-8")
    return summary


def adapted_parts(model: SpeechModel, lesson: Lesson) -> Parts:
    (decoder,) = searches(model, [lesson.material.adapted_model(model.tokenizer.has_subwords)])
    return Parts(lesson.values, decoder, lesson.intents())


def _card(base: PathLike, language: str, summary: dict[str, Any]) -> str:
    metadata: dict[str, Any] = {
        "library_name": "transformers",
        "pipeline_tag": "automatic-speech-recognition",
    }
    metadata |= {"language": [language], "tags": ["hf_slu", "spoken-language-understanding"]}
    if not Path(base).exists():  # A folder's path is nobody else's business.
        metadata["base_model"] = os.fspath(base)
    lists = (
        f"## {title.capitalize()}\n\n" + ("\n".join(f"    {name}" for name in names) or "None.")
        for title, names in summary.items()
    )
    introduction = (
        "Made by `hf-slu adapt` from text alone. The network is its base model's, unchanged and under that "
        "model's licence; a language model finds the concepts. Its scores are not calibrated."
    )
    header = f"---\n{yaml.safe_dump(metadata)}---\n\n# Spoken language understanding model"
    return "\n\n".join([header, introduction, *lists]) + "\n"
