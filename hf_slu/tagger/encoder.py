"""A Transformers text encoder as the representation of words, for sentences of any length."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from hf_slu.files import PathLike
from hf_slu.model.loading import load_text_encoder, opening
from hf_slu.model_folder import share_weights
from hf_slu.progress import track
from hf_slu.tagger.neural import device
from hf_slu.tagger.sentences import Sentence

Pieces = tuple[tuple[int, ...], ...]
"""The subwords of each word of a sentence."""

_MAX_WINDOW = 512
_BATCH_PIECES, _BLOCK_SENTENCES = 1024, 256
_MAX_REMEMBERED_WORDS = 2**18


class TextEncoder(nn.Module):
    """A word is the mean of its subwords, over the upper half of the layers."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__()
        self.model, self.tokenizer = model, tokenizer
        self.size: int = model.config.hidden_size
        probe = tokenizer("a", return_special_tokens_mask=True)
        ids = probe["input_ids"]
        special = probe["special_tokens_mask"]
        self._opening = ids[: special.index(0)]
        self._closing = ids[len(ids) - special[::-1].index(0) :]
        # RoBERTa and CamemBERT count positions from 2.
        positions = getattr(model.config, "max_position_embeddings", _MAX_WINDOW + 2) - 2
        window = min(tokenizer.model_max_length, positions, _MAX_WINDOW)
        self._window = window - len(self._opening) - len(self._closing)
        self._subwords = lru_cache(_MAX_REMEMBERED_WORDS)(self._split)
        self._remembered: dict[Pieces, Tensor] = {}

    @classmethod
    def load(cls, name: PathLike) -> "TextEncoder":
        return cls(*load_text_encoder(name)).to(device()).eval()

    def save(self, folder: Path) -> None:
        with opening(folder):
            self.model.save_pretrained(folder)
            share_weights(folder)
            self.tokenizer.save_pretrained(folder)

    def forward(self, sentences: Sequence[Sentence]) -> list[Tensor]:
        pieces = list(map(self._pieces, sentences))
        if self._remembered:
            return [self._remembered[each] for each in pieces]
        return self._encode(pieces)

    @contextmanager
    def frozen(self, sentences: Iterable[Sentence]) -> Iterator[None]:
        """Encode each sentence once, for all the epochs and levels that are trained inside."""
        waiting = sorted(set(map(self._pieces, sentences)), key=lambda words: (sum(map(len, words)), words))
        with torch.no_grad():
            for start in track(range(0, len(waiting), _BLOCK_SENTENCES), "Encoding"):
                block = waiting[start : start + _BLOCK_SENTENCES]
                vectors = (each.half().cpu() for each in self._encode(block))
                self._remembered.update(zip(block, vectors, strict=True))
        yield
        self._remembered.clear()

    def _pieces(self, sentence: Sentence) -> Pieces:
        return tuple(self._subwords(token.written) for token in sentence.tokens)

    def _encode(self, sentences: Sequence[Pieces]) -> list[Tensor]:
        windows = [list(self._windows(list(chain.from_iterable(words)))) for words in sentences]
        states = iter(self._states([ids for each in windows for ids, _ in each]))
        vectors = []
        for words, each in zip(sentences, windows, strict=True):
            kept = [state[part] for state, (_, part) in zip(islice(states, len(each)), each, strict=True)]
            lengths = torch.tensor([len(word) for word in words], device=self.model.device)
            sums = kept[0].new_zeros(len(words), self.size)
            vectors.append(
                sums.index_add(0, torch.repeat_interleave(lengths), torch.cat(kept)) / lengths[:, None]
            )
        return vectors

    def _split(self, word: str) -> tuple[int, ...]:
        ids = self.tokenizer(f" {word}", add_special_tokens=False, verbose=False)["input_ids"]
        return tuple(ids) or (self.tokenizer.unk_token_id or 0,)

    def _windows(self, ids: list[int]) -> Iterator[tuple[list[int], slice]]:
        """Yield overlapping windows, each with the part that it sees with context on both sides."""
        margin, done = self._window // 4, 0
        while done < len(ids):
            start = max(done - margin, 0)
            stop = start + self._window
            kept_stop = len(ids) if stop >= len(ids) else stop - margin
            shift = len(self._opening) - start
            yield [*self._opening, *ids[start:stop], *self._closing], slice(done + shift, kept_stop + shift)
            done = kept_stop

    def _states(self, windows: Sequence[list[int]]) -> list[Tensor]:
        states: dict[int, Tensor] = {}
        waiting = sorted(range(len(windows)), key=lambda index: -len(windows[index]))
        while waiting:
            size = max(_BATCH_PIECES // len(windows[waiting[0]]), 1)
            batch, waiting = waiting[:size], waiting[size:]
            rows = [torch.tensor(windows[index], device=self.model.device) for index in batch]
            layers = self.model(
                input_ids=pad_sequence(rows, True, self.tokenizer.pad_token_id or 0),
                attention_mask=pad_sequence([torch.ones_like(row) for row in rows], True),
                output_hidden_states=True,
            ).hidden_states
            states.update(zip(batch, torch.stack(layers[len(layers) // 2 :]).mean(0), strict=True))
        return [states[index] for index in range(len(windows))]
