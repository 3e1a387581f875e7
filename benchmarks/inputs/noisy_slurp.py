"""SLURP's sentences, voiced by espeak-ng, put in noise and recognised. A stopped run resumes."""

import json
import math
import random
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import cycle

import numpy as np
import torch
import transformers
from common.paths import CACHE, public_data

from hf_slu.audio.augmentation import add_noise, coloured_noise
from hf_slu.audio.channels import mix_down
from hf_slu.audio.signal import Samples
from hf_slu.audio.voices import Voice, espeak_voices
from hf_slu.corpora.formats.slurp import GoldSentence, read_gold
from hf_slu.text.normalization import join_elisions, normalize
from hf_slu.text.tagged import TaggedText
from hf_slu.workflows.synthesize import say
from inputs.sounds import RATE

RECOGNISER = "openai/whisper-tiny"
SNR_DB = {"devel": 25, "test": 20}  # The test voices are the clearer ones.
SENTENCES = 1_536  # Of each split.
WORDS_A_MINUTE = 140
BLOCK, BATCH = 256, 32
TOKENS_A_SECOND = 4


def transcripts(split: str) -> list[dict[str, str]]:
    """Give a manifest row for each gold sentence, with its scenario and what was `recognised`."""
    path = CACHE / f"slurp_{split}_{SNR_DB[split]}dB.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    takes = _takes(split)
    with path.open("a+", encoding="utf-8", buffering=1) as file:
        file.seek(0)
        rows = [json.loads(line) for line in file]
        for start in range(len(rows), len(takes), BLOCK):
            block = list(_recognised_rows(takes[start : start + BLOCK], SNR_DB[split]))
            file.write("".join(f"{json.dumps(row)}\n" for row in block))
            rows += block
    return rows[:SENTENCES]


def _takes(split: str) -> list[tuple[GoldSentence, Voice]]:
    """Draw the sentences, and give each a voice, which the other split does not have."""
    sentences = list(read_gold(public_data() / f"slurp/{split}.jsonl.gz"))
    random.Random(0).shuffle(sentences)
    voices = [replace(voice, words_a_minute=WORDS_A_MINUTE) for voice in espeak_voices(36, seed=0)]
    return list(zip(sentences[:SENTENCES], cycle(voices[:18] if split == "devel" else voices[18:])))


def _recognised_rows(takes: Sequence[tuple[GoldSentence, Voice]], decibels: int) -> Iterator[dict[str, str]]:
    spoken = sorted(
        ((take[0], _noisy_speech(*take, decibels)) for take in takes), key=lambda pair: len(pair[1])
    )
    for start in range(0, len(spoken), BATCH):
        sentences, clips = zip(*spoken[start : start + BATCH], strict=True)
        for sentence, heard in zip(sentences, _recognise(clips), strict=True):
            texts = {"text": _plain(sentence.text.words), "recognised": _plain(heard.split())}
            yield {"id": sentence.id, "intent": sentence.scenario, **texts}


def _plain(words: Sequence[str]) -> str:
    return join_elisions(normalize(TaggedText(tuple(words)), "en").transcript)


def _noisy_speech(sentence: GoldSentence, voice: Voice, decibels: int) -> Samples:
    samples = np.pad(mix_down(say(sentence.text, voice, "en", RATE)), RATE // 10)
    rng = np.random.default_rng(zlib.crc32(sentence.id.encode()))
    return add_noise(samples, coloured_noise(len(samples), rng), decibels)


@torch.inference_mode()
def _recognise(clips: Sequence[Samples]) -> list[str]:
    """Whisper hears a window of 8 seconds or a little more, not 30, which takes a quarter of the time."""
    network, processor, positions = _recogniser()
    longest = max(map(len, clips)) / RATE
    seconds = max(8, math.ceil(longest) + 1)
    network.config.max_source_positions = frames = seconds * len(positions) // 30
    network.model.encoder.embed_positions = torch.nn.Embedding.from_pretrained(positions[:frames])
    features = processor.feature_extractor(
        list(clips), sampling_rate=RATE, max_length=seconds * RATE, return_tensors="pt"
    )
    tokens = network.generate(**features, language="en", max_new_tokens=math.ceil(longest * TOKENS_A_SECOND))
    return processor.batch_decode(tokens, skip_special_tokens=True)


@cache
def _recogniser() -> tuple[transformers.PreTrainedModel, transformers.WhisperProcessor, torch.Tensor]:
    transformers.logging.set_verbosity_error()
    network = transformers.WhisperForConditionalGeneration.from_pretrained(RECOGNISER).eval()
    processor = transformers.WhisperProcessor.from_pretrained(RECOGNISER)
    return network, processor, network.model.encoder.embed_positions.weight
