"""Which rows a network was trained on, as hashes. They stay on the user's machine: `publish` leaves them."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hf_slu.corpora.utterance import Utterance
from hf_slu.model_folder import TRAINED_ROWS_FILE
from hf_slu.training.corpus import row_identity


def record_rows(folder: Path, rows: Iterable[Utterance]) -> None:
    np.save(folder / TRAINED_ROWS_FILE, np.unique(_hashes(rows)))


def unseen_rows(folder: Path, rows: Sequence[Utterance]) -> Sequence[Utterance]:
    if not (folder / TRAINED_ROWS_FILE).exists():
        return rows
    seen = np.isin(_hashes(rows), np.load(folder / TRAINED_ROWS_FILE))
    return [row for row, is_seen in zip(rows, seen, strict=True) if not is_seen]


def _hashes(rows: Iterable[Utterance]) -> NDArray[np.uint64]:
    return np.frombuffer(b"".join(hashlib.sha256(row_identity(row)).digest()[:8] for row in rows), "<u8")
