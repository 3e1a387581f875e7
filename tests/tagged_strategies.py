"""Hypothesis strategies for tagged text."""

from hypothesis import strategies as st


def well_formed(words=("a", "b", "été"), labels=("x", "y"), max_leaves=5):
    """Tagged text as a string, written without the package's own writer."""
    word = words if isinstance(words, st.SearchStrategy) else st.sampled_from(words)

    def concept(inside):
        content = st.lists(inside, min_size=1, max_size=3).map(" ".join)
        return st.builds(lambda label, text: f"<{label}> {text} </{label}>", st.sampled_from(labels), content)

    return st.lists(st.recursive(word, concept, max_leaves=max_leaves), max_size=4).map(" ".join)
