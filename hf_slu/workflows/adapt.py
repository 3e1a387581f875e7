"""`adapt`: from templates or example sentences, and a pretrained recogniser, to one complete model folder."""

import logging
from typing import Any

from hf_slu.cards import write_card
from hf_slu.corpora.data import Data
from hf_slu.corpora.domain_file import read_domain
from hf_slu.corpora.sentences import is_domain, read_sentences
from hf_slu.errors import SLUError
from hf_slu.files import PathLike, new_folder
from hf_slu.inference.parts import Parts
from hf_slu.model.loading import SpeechModel
from hf_slu.model.recognisers import load_recogniser
from hf_slu.text.number_grammar import number_language
from hf_slu.text.transforms import LabelTransform
from hf_slu.workflows.fitting.decoder import searches
from hf_slu.workflows.fitting.lessons import Lesson

logger = logging.getLogger(__name__)

DEFAULT_BASE = "nvidia/parakeet-ctc-0.6b"


def adapt(
    source: Data, output: PathLike, *, base: PathLike | None = None, language: str | None = None
) -> dict[str, Any]:
    """Make a model in `output` with no audio and no training, and say what it understands.

    Args:
        source: A domain file, or tagged sentences: a text file, or a manifest or data with their `intent`.
        base: Any Transformers CTC model, or a model of this package. The default hears only English.
        language: Overrides that of the source; with neither, it is English.
    """
    # The source is read first, so that a mistake in it does not wait for a large download.
    if is_domain(source):
        rows = []
        language = read_domain(source, language).language
    else:
        rows = read_sentences(source)
        language = language or next((row.language for row in rows if row.language), "en")
    if base is None and number_language(language) != "en":
        raise SLUError(f"the default base hears only English; name a CTC model of {language!r} with --base")
    base = base or DEFAULT_BASE
    with new_folder(output) as folder:
        logger.info("Loading %s.", base)
        model = load_recogniser(base, language)
        if is_domain(source):
            domain = read_domain(source, language, model.tokenizer.alphabet)
            lesson = Lesson.of_domain(domain, LabelTransform())
        else:
            lesson = Lesson.of_rows(rows, model.tokenizer, LabelTransform())
        parts = adapted_parts(model, lesson)
        model.save(folder)
        parts.save(folder, model.network.config)
        labels = sorted({label for _, label in lesson.material.nestings})
        summary = {"intents": list(parts.intents.intents) if parts.intents else [], "labels": labels}
        write_card(folder, "adapt", base_model=base, data=[source])
    logger.info(
        "Its scores only rank results. With a few dozen recordings, `hf-slu calibrate` makes them reliable."
    )
    return summary


def adapted_parts(model: SpeechModel, lesson: Lesson) -> Parts:
    (decoder,) = searches(model, [lesson.material.adapted_model(model.tokenizer.has_subwords)])
    return Parts(lesson.values, decoder, lesson.intents())
