# evaluate takes the first metric class that it finds here, so the base class is not imported by name.
import hf_slu.workflows.load_metric as base


class ConceptValueErrorRate(base.TaggedTextMetric):
    """The concept-value error rate, on normalised values (cver) and on raw words (u_cver)."""

    figures = ("cver", "u_cver")
