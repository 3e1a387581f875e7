# evaluate takes the first metric class that it finds here, so the base class is not imported by name.
import hf_slu.workflows.load_metric as base


class SluF1(base.TaggedTextMetric):
    """SLURP's F1, in which a concept with nearly the right words is nearly right."""

    figures = ("slu_f1", "slu_precision", "slu_recall", "slu_word_f1", "slu_character_f1")
