"""The network of Ma and Hovy (2016): a character CNN and word vectors, two bLSTM layers, and a CRF."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from torchcrf import CRF

from hf_slu.model.layers import BidirectionalLayer, length_mask
from hf_slu.tagger.levels import can_follow
from hf_slu.tagger.sentences import Sentence

FORM, MARK, LETTERS = "form", "mark", "letters"

_PADDING, _UNKNOWN = 0, 1
_NO_CELL = "\0"
_SIZES = {FORM: 100, MARK: 8, LETTERS: 30}
_COLUMN_SIZE = 30
_FILTERS, _FILTER_WIDTH = 30, 3
_HIDDEN_SIZE, _LAYERS = 200, 2
_DROPOUT, _WORD_DROPOUT = 0.3, 0.05
_LETTERS_AT_EACH_END = 12
_IMPOSSIBLE = -10.0


def cells_of(sentence: Sentence) -> dict[str, Sequence[str]]:
    """Give everything that the network looks up for each token."""
    forms, _, marks = zip(*sentence.tokens, strict=True)
    return {FORM: forms, MARK: marks, **sentence.columns}


class TaggerNetwork(nn.Module):
    """`vocabularies` has the known letters, forms, marks and cells of each column."""

    def __init__(
        self, labels: Sequence[str], vocabularies: Mapping[str, Sequence[str]], vector_size: int
    ) -> None:
        super().__init__()
        self.labels = labels
        self.settings: dict[str, Any] = {
            "labels": labels,
            "vocabularies": vocabularies,
            "vector_size": vector_size,
        }
        self._ids = {
            name: {cell: number for number, cell in enumerate(cells, _UNKNOWN + 1)}
            for name, cells in vocabularies.items()
        }
        sizes = {name: _SIZES.get(name, _COLUMN_SIZE) for name in vocabularies}
        self.tables = nn.ModuleDict(
            {name: nn.Embedding(len(self._ids[name]) + 2, size, _PADDING) for name, size in sizes.items()}
        )
        with torch.no_grad():
            for table in self.tables.parameters():
                table.mul_(0.2)  # Small, so that what is learned soon outweighs the draw.
        self.spelling = nn.Conv1d(sizes.pop(LETTERS), _FILTERS, _FILTER_WIDTH, padding="same")
        inputs = [sum(sizes.values()) + _FILTERS + vector_size, *[_HIDDEN_SIZE] * (_LAYERS - 1)]
        self.layers = nn.ModuleList(BidirectionalLayer(size, _HIDDEN_SIZE) for size in inputs)
        self.dropout = nn.Dropout(_DROPOUT)
        self.head = nn.Linear(_HIDDEN_SIZE, len(labels))
        self.crf = CRF(len(labels), batch_first=True)
        impossible = [[not can_follow(before, after) for after in labels] for before in labels]
        self.crf.transitions.data[torch.tensor(impossible)] = _IMPOSSIBLE

    def forward(self, sentences: Sequence[Sentence], vectors: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """Give each label's score at each token, and the mask of real tokens. No sentence is empty."""
        device = self.head.weight.device
        lengths = [len(sentence.tokens) for sentence in sentences]
        cells = [cells_of(sentence) for sentence in sentences]
        inputs = [self._spellings([token.written for sentence in sentences for token in sentence.tokens])]
        for name in (name for name in self.tables if name != LETTERS):
            column = (each.get(name) or [_NO_CELL] * len(each[FORM]) for each in cells)
            ids = torch.tensor(self._look_up(name, chain.from_iterable(column)), device=device)
            if self.training and name == FORM:
                ids = ids.masked_fill(torch.rand(len(ids), device=device) < _WORD_DROPOUT, _UNKNOWN)
            inputs.append(self.tables[name](ids))
        if vectors:
            inputs.append(torch.cat(list(vectors)).to(device, torch.float32))
        states = pad_sequence(list(torch.cat(inputs, 1).split(lengths)), batch_first=True)
        mask = length_mask(torch.tensor(lengths, device=device), max(lengths))
        for layer in self.layers:
            states = layer(self.dropout(states), mask)
        return self.head(self.dropout(states)), mask

    def _spellings(self, words: Sequence[str]) -> Tensor:
        ends = _LETTERS_AT_EACH_END
        rows = [self._look_up(LETTERS, w if len(w) <= 2 * ends else w[:ends] + w[-ends:]) for w in words]
        width = max(map(len, rows))
        ids = torch.tensor(
            [row + [_PADDING] * (width - len(row)) for row in rows], device=self.head.weight.device
        )
        filtered = self.spelling(self.tables[LETTERS](ids).transpose(1, 2))
        return filtered.masked_fill((ids == _PADDING)[:, None], -torch.inf).amax(2).tanh()

    def _look_up(self, name: str, cells: Iterable[str]) -> list[int]:
        return [self._ids[name].get(cell, _UNKNOWN) for cell in cells]
