"""The settings of a language model on a plain recogniser, which has no recordings to tune on.

They were chosen on validation splits. `language_model.py` says what each means.
"""

_WIDE_BEAM = {"width": 128, "margin": 22.0, "symbols": 200}

# Templates list all that may be said, so other words cost much.
FOR_TEMPLATES = {
    **_WIDE_BEAM,
    "weight": 1.0,
    "letter_bonus": 0.6,
    "unknown_letter": 2.1,
    "unknown_penalty": 0.0,
    "filler_penalty": 10.0,
    "topic_threshold": -8.5,
    "topic_letter": 0.6,
    "topic_common": 1.2,
    "topic_doubt": 0.5,
    "topic_filler": 7.0,
    "topic_vague": 2.0,
    "topic_share": 0.35,
}

# In noise, such a network drops whole subwords, or writes others in their place.
FOR_TEMPLATES_IN_SUBWORDS = FOR_TEMPLATES | {"blank_scale": 1.5, "blank_penalty": 4.0, "topic_doubt": 1.5}

# Examples show a part of what may be said, so the network keeps the last word on spelling.
FOR_EXAMPLES = {
    **_WIDE_BEAM,
    "weight": 0.6,
    "letter_bonus": 1.5,
    "unknown_letter": 2.5,
    "value_letter": 2.5,  # If it were less, every unknown word would join a value.
    "unknown_penalty": -3.0,
    "filler_penalty": 8.0,
    "topic_threshold": -1.5,
    "topic_letter": 0.5,
    "topic_common": 1.0,
    "topic_share": 0.15,
}
# If every example says what its numbers are for, a bare number or date is of another topic.
WITHOUT_BARE_NUMBERS = {"topic_vague": 30.0}
