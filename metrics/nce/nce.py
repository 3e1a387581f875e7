# evaluate takes the first metric class that it finds here, so the base class is not imported by name.
import hf_slu.workflows.load_metric as base


class NormalizedCrossEntropy(base.TaggedTextMetric):
    """The normalised cross-entropy of the confidences of concepts and of words."""

    figures = ("nce", "label_nce", "word_nce")
