# evaluate takes the first metric class that it finds here, so the base class is not imported by name.
import hf_slu.workflows.load_metric as base


class SlotErrorRate(base.TaggedTextMetric):
    """The slot error rate of named entities, nested or flat, with the costs and pairing of LNE's scorer."""

    figures = ("ser",)
