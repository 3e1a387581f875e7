"""Model cards, made from the facts that a model folder holds."""

from hf_slu.cards.card import card_files, refresh_card, write_card
from hf_slu.cards.facts import Scores
from hf_slu.cards.sources import public_name

__all__ = ["Scores", "card_files", "public_name", "refresh_card", "write_card"]
