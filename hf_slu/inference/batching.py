"""Which windows of sound the network hears together."""

import math
from collections.abc import Sequence
from itertools import accumulate

# Padding may make a batch this much larger than its limit.
_MOST_PADDING = 1.25


def plan_batches(lengths: Sequence[int], size: int, samples: int, lanes: int) -> list[list[int]]:
    """Group the indices of like `lengths`, at most `size` of them and about `samples` in all.

    The batches are of equal work, so that `lanes` threads finish together, and come in order of need.
    """
    longest_first = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    shares = [min(max(lengths[index] / samples, 1 / size), 1) for index in longest_first]
    count = math.ceil(round(sum(shares), 6))
    if count > 1:
        count += -count % lanes
    batches: list[list[int]] = []
    current = -1
    share_of_batch = sum(shares) / max(count, 1)
    for index, share, total in zip(longest_first, shares, accumulate(shares), strict=True):
        number = int((total - share / 2) / share_of_batch)
        if (
            number != current
            or len(batches[-1]) == size
            or (len(batches[-1]) + 1) * lengths[batches[-1][0]] > _MOST_PADDING * samples
        ):
            batches.append([])
        batches[-1].append(index)
        current = number
    return sorted(batches, key=min)
