# evaluate takes the first metric class that it finds here, so the base class is not imported by name.
import hf_slu.workflows.load_metric as base


class EntityTreeErrorRate(base.TaggedTextMetric):
    """The entity tree error rate, in which an entity and its components count as one."""

    figures = ("eter",)
