"""A toy language in which each letter is a tone: a network learns it in seconds, and times are known."""

import json

import numpy as np
import soundfile

RATE = 16_000
LETTER_SECONDS = 0.08
PAUSE_SECONDS = 0.12
PITCHES = dict(zip("abdelmnor", np.geomspace(400, 3000, 9), strict=True))
PLACES = ["rome", "bern", "oran", "laon"]
MEALS = {"bread": "BREAD", "melon": "MELON", "ale": "BEER"}
FILLERS = ["do", "an", "be"]

NETWORK = {"num_mel_bins": 20, "conv_channels": 4, "hidden_size": 48, "num_hidden_layers": 1, "dropout": 0}
_AUGMENTATION = {"speed": 0, "time_masks": 0, "frequency_masks": 0, "joined": 0.4, "silence": 0.05}
RECIPE = {
    "network": NETWORK,
    "stages": [{"epochs": 24, "batch_size": 4, "learning_rate": 0.01, "augmentation": _AUGMENTATION}],
}
TINY = [
    "network.hidden_size=8",
    "network.num_hidden_layers=1",
    "network.conv_channels=2",
    "stages.*.epochs=2",
]


def voice(text, rate=RATE, lead=0.2):
    """Give the samples of tagged text, and each word's start and end."""
    time = np.arange(round(LETTER_SECONDS * rate)) / rate
    pieces, times = [np.zeros(round(lead * rate))], []
    for word in (token for token in text.split() if not token.startswith("<")):
        start = sum(map(len, pieces)) / rate
        pieces += [
            0.3 * np.sin(2 * np.pi * PITCHES[letter] * time) * np.hanning(len(time)) for letter in word
        ]
        times.append((start, sum(map(len, pieces)) / rate))
        pieces.append(np.zeros(round(PAUSE_SECONDS * rate)))
    return np.concatenate(pieces).astype(np.float32), times


TEXT = "do <place> rome </place> an <meal> ale </meal>"
SPEECH, TIMES = voice(TEXT)


def call(*sides):
    """One channel for each side, as long as the longest."""
    length = max(map(len, sides))
    return np.stack([np.pad(side, (0, length - len(side))) for side in sides], axis=1)


def sentence(rng):
    place, meal = rng.choice(PLACES), rng.choice(list(MEALS))
    phrases = [(f"<place> {place} </place>", place), (f"<meal> {meal} </meal>", MEALS[meal])]
    phrases += [(filler, None) for filler in rng.choice(FILLERS, 2, replace=False)]
    chosen = [phrases[index] for index in rng.permutation(4)[: rng.integers(2, 4)]]
    return {"text": " ".join(text for text, _ in chosen), "concepts": [{"value": v} for _, v in chosen if v]}


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def write_corpus(folder, rate=RATE, seed=0, **sizes):
    rng = np.random.default_rng(seed)
    (folder / "audio").mkdir(parents=True)
    for split, size in sizes.items():
        rows = [
            {"id": f"{split}-{n}", "audio": f"audio/{split}-{n}.wav", **sentence(rng)} for n in range(size)
        ]
        for row in rows:
            soundfile.write(folder / row["audio"], voice(row["text"], rate)[0], rate)
        write_rows(folder / f"{split}.jsonl", rows)
    return folder
