"""How a card names the data and the base of a model, without giving away a path."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from hf_slu.files import PathLike, is_path
from hf_slu.model_folder import CARD_FILE

_HUB_ID = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")
_LICENCE_KEYS = ("license", "license_name", "license_link")
_SPLIT_NAMES = {"train", "validation", "dev", "test", "data", "manifest"}


def hub_id(source: object) -> str | None:
    is_id = isinstance(source, str) and _HUB_ID.fullmatch(source) and not Path(source).exists()
    return str(source) if is_id else None


def public_name(source: object) -> str:
    """Give a Hub id whole, and of a path only its last name: `calls` for `/home/me/calls/train.csv`."""
    if not is_path(source):
        return "dataset"
    if name := hub_id(source):
        return name
    path = Path(source).resolve()
    if path.is_file():
        return path.parent.name if path.stem.lower() in _SPLIT_NAMES else path.stem
    return path.name


@dataclass(frozen=True)
class Base:
    """The model that another was made from. `licence` holds the licence fields of its card."""

    hub_id: str | None = None
    licence: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, source: PathLike) -> "Base":
        """A local folder has no public name, but its card may name the Hub model behind it."""
        from huggingface_hub import ModelCard

        name = hub_id(source)
        try:
            card = ModelCard.load(name or Path(source, CARD_FILE), ignore_metadata_errors=True).data
        except (OSError, ValueError, yaml.YAMLError):
            return cls(name)
        licence = {key: card[key] for key in _LICENCE_KEYS if card.get(key)}
        return cls(name or hub_id(card.get("base_model")), licence)
