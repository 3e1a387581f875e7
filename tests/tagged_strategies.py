"""Hypothesis strategies for tagged text."""

from hypothesis import settings
from hypothesis import strategies as st

quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def well_formed(words=("a", "b", "été"), labels=("x", "y")):
    """Tagged text as a string, written without the package's own writer."""
    word = words if isinstance(words, st.SearchStrategy) else st.sampled_from(words)

    def concept(inside):
        content = st.lists(inside, min_size=1, max_size=3).map(" ".join)
        return st.builds(lambda label, text: f"<{label}> {text} </{label}>", st.sampled_from(labels), content)

    return st.lists(st.recursive(word, concept, max_leaves=5), max_size=4).map(" ".join)
