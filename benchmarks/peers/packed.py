"""Our network as most PyTorch recipes write and run it, with packed sequences."""

from collections.abc import Sequence
from pathlib import Path

import soundfile
import torch
from torch import Tensor, nn

from hf_slu.decoding.decoder import Decoder
from hf_slu.decoding.greedy import FrameScores, decode_greedily
from hf_slu.model.feature_extraction import pad
from hf_slu.model.layers import BidirectionalLayer, length_mask
from hf_slu.model.loading import SpeechModel
from hf_slu.text.tagged import TaggedText

BATCH_SIZE = 16


class PackedLayer(nn.Module):
    """A bLSTM layer as most recipes write it."""

    def __init__(self, ours: BidirectionalLayer) -> None:
        super().__init__()
        self.lstm = nn.LSTM(
            ours.forwards.input_size, ours.forwards.hidden_size, batch_first=True, bidirectional=True
        )
        backwards = {f"{name}_reverse": weight for name, weight in ours.backwards.state_dict().items()}
        self.lstm.load_state_dict(ours.forwards.state_dict() | backwards)
        self.norm = nn.BatchNorm1d(ours.forwards.hidden_size)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        packed = nn.utils.rnn.pack_padded_sequence(states, mask.sum(1).cpu(), True, enforce_sorted=False)
        both, _ = self.lstm(packed)
        summed = both._replace(data=self.norm(both.data.unflatten(1, (2, -1)).sum(1)))
        return nn.utils.rnn.pad_packed_sequence(summed, True, total_length=states.shape[1])[0]


class UsualCode:
    """It shares our weights and features. Without a `search`, it decodes greedily."""

    def __init__(self, folder: Path) -> None:
        self.model = SpeechModel.load(folder)
        self.search: Decoder | None = None
        network = self.model.network
        self.norms = [_plain(nn.BatchNorm2d(norm.num_features), norm) for norm in network.front_end.norms]
        self.layers = [PackedLayer(layer).eval() for layer in network.layers]
        for usual, ours in zip(self.layers, network.layers, strict=True):
            _plain(usual.norm, ours.norm)

    def __call__(self, files: Sequence[Path], batch_size: int = BATCH_SIZE) -> list[TaggedText]:
        symbols = self.model.tokenizer.symbols
        depth = self.model.network.config.max_depth
        texts = []
        for start in range(0, len(files), batch_size):
            for scores in self.frame_scores(files[start : start + batch_size]):
                best = (
                    self.search.decode(scores)[0] if self.search else decode_greedily(scores, symbols, depth)
                )
                texts.append(best.text)
        return texts

    @torch.inference_mode()
    def frame_scores(self, files: Sequence[Path]) -> list[FrameScores]:
        network = self.model.network
        extract = self.model.feature_extractor.extract
        features, mask = pad([extract(soundfile.read(file, dtype="float32")[0]) for file in files])
        maps, lengths = features[:, None], mask.sum(1)
        for convolution, norm in zip(network.front_end.convolutions, self.norms, strict=True):
            maps = nn.functional.hardtanh(norm(convolution(maps)), 0, 20)
            lengths = (lengths - 1) // convolution.stride[0] + 1
            mask = length_mask(lengths, maps.shape[2])
            maps *= mask[:, None, :, None]
        states = maps.permute(0, 2, 3, 1).flatten(2)
        for depth, layer in enumerate(self.layers):
            states = layer(states, mask) + (states if network.config.residual and depth else 0)
        scores = network.head(states).log_softmax(-1).numpy()
        return [each[:length] for each, length in zip(scores, lengths.tolist(), strict=True)]


def _plain(norm: nn.Module, ours: nn.Module) -> nn.Module:
    norm.load_state_dict(ours.state_dict())
    return norm.eval()
