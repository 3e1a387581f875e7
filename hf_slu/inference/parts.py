"""The fitted parts of a model folder, each in a subfolder of its name."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hf_slu.errors import SLUError
from hf_slu.text.values import ValueTable

_PART_TYPES = {"values": ValueTable}


@dataclass(frozen=True)
class Parts:
    values: ValueTable = field(default_factory=ValueTable)

    @classmethod
    def load(cls, folders: Mapping[str, Path]) -> "Parts":
        parts = {}
        for name, folder in folders.items():
            if name not in _PART_TYPES:
                raise SLUError(f"{folder}: this hf_slu does not know that part of a model; upgrade it")
            try:
                parts[name] = _PART_TYPES[name].load(folder)
            except (OSError, ValueError) as error:
                raise SLUError(f"{folder} is damaged: {error}") from error
        return cls(**parts)
