"""The peer: our network as most PyTorch recipes write and run it, with packed sequences."""

import soundfile
import torch
from torch import nn
from training_speed import PackedLayer

from hf_slu.decoding.greedy import decode_greedily
from hf_slu.model.feature_extraction import pad
from hf_slu.model.layers import length_mask
from hf_slu.model.loading import SpeechModel

BATCH_SIZE = 16


class UsualCode:
    """It shares our weights and features. Without a `search`, it decodes greedily."""

    def __init__(self, folder, search=None):
        self.model, self.search = SpeechModel.load(folder), search
        network = self.model.network
        self.norms = [_plain(nn.BatchNorm2d(norm.num_features), norm) for norm in network.front_end.norms]
        self.layers = [PackedLayer(layer).eval() for layer in network.layers]
        for usual, ours in zip(self.layers, network.layers, strict=True):
            _plain(usual.norm, ours.norm)

    def __call__(self, files, batch_size=BATCH_SIZE):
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
    def frame_scores(self, files):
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


def _plain(norm, ours):
    norm.load_state_dict(ours.state_dict())
    return norm.eval()
