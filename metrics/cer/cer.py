# evaluate takes the first metric class that it finds here, so the base class is not imported by name.
import hf_slu.workflows.load_metric as base


class ConceptErrorRate(base.TaggedTextMetric):
    """The concept error rate: edits between the sequences of labels. It is not the character error rate."""

    figures = ("cer",)
