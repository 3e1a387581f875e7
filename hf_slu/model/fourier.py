"""A wide convolution as a product of spectra. With the thesis's kernels it takes a fifth of the time."""

import torch
from torch import Tensor, nn

_TILE_FRAMES = 64
_FEWEST_TERMS = 2048
# Transforming the kernels takes as long as convolving about this many frames directly.
_FEWEST_FRAMES = 150


def is_worth_it(convolution: nn.Conv2d, frames: int) -> bool:
    width, height = convolution.kernel_size
    fits = width % 2 == height % 2 == convolution.stride[0] == 1 and width <= _TILE_FRAMES / 2
    return fits and convolution.weight[0].numel() >= _FEWEST_TERMS and frames >= _FEWEST_FRAMES


class FourierConvolution:
    """Does as a convolution of odd sizes, with no bias and no stride in time, does to maps of `bins` bins."""

    def __init__(self, convolution: nn.Conv2d, bins: int) -> None:
        self.convolution = convolution
        # What wraps around the edge falls in the padding of the other side.
        size = max(bins + convolution.kernel_size[1] // 2, convolution.kernel_size[1])
        self.tile = (_TILE_FRAMES, size + -size % 16)
        kernels = torch.fft.rfft2(convolution.weight, self.tile).conj()
        self.kernels = kernels.permute(2, 3, 1, 0).flatten(0, 1).contiguous()  # (frequencies, in, out)

    def __call__(self, maps: Tensor) -> Tensor:
        """`maps` is (1, channels, time, bins)."""
        width, height = self.convolution.kernel_size
        _, _, time, bins = maps.shape
        hop = _TILE_FRAMES - width + 1
        margins = (height // 2, 0, width // 2, width // 2 + -time % hop)
        tiles = nn.functional.pad(maps[0], margins).unfold(1, _TILE_FRAMES, hop).transpose(2, 3)
        spectra = torch.fft.rfft2(tiles, self.tile)  # (channels, tiles, frequencies in time, in bins)
        products = spectra.permute(2, 3, 1, 0).flatten(0, 1) @ self.kernels
        products = products.unflatten(0, spectra.shape[2:]).permute(3, 2, 0, 1)
        tiles = torch.fft.irfft2(products, self.tile)[:, :, :hop, : bins : self.convolution.stride[1]]
        return tiles.flatten(1, 2)[None, :, :time]
