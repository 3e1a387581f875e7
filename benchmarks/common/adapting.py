"""The pipeline of the model that `adapt` would write, without writing gigabytes."""

from pathlib import Path

from hf_slu import SLUPipeline
from hf_slu.corpora.domain_file import read_domain
from hf_slu.model.loading import SpeechModel
from hf_slu.text.domain import Domain
from hf_slu.text.transforms import LabelTransform
from hf_slu.workflows.adapt import adapted_parts
from hf_slu.workflows.fitting.lessons import Lesson


def adapted(base: SpeechModel, lesson: Lesson) -> SLUPipeline:
    parts = adapted_parts(base, lesson)
    return SLUPipeline(base.network, base.tokenizer, base.feature_extractor, parts=parts)


def adapted_to_domain(
    base: SpeechModel, path: Path, language: str | None = None
) -> tuple[Domain, SLUPipeline]:
    domain = read_domain(path, language, base.tokenizer.alphabet)
    return domain, adapted(base, Lesson.of_domain(domain, LabelTransform()))
