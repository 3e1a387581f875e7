"""Make the demo corpus again: invented French calls to a hotel desk, in MEDIA's layout.

    python examples/make_hotel_calls.py [OUTPUT]

It needs espeak-ng, and replaces the XML files and recordings under OUTPUT (examples/hotel_calls).
"""

import random
import re
import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
import yaml
from lxml import etree

from hf_slu.audio.signal import Samples
from hf_slu.audio.voices import ESPEAK_VARIANTS, EspeakVoice, espeak_voices
from hf_slu.progress import track
from hf_slu.text.tagged import TaggedText
from hf_slu.workflows.synthesize import say

HERE = Path(__file__).parent
SCRIPT = yaml.safe_load((HERE / "hotel_calls.yaml").read_text(encoding="utf-8"))

SEED = 0
RATE = 8_000
BITS_A_SECOND = 10_000  # A channel. The whole corpus must stay under 4 MB.
MARGIN_SECONDS = 0.06

OPERATOR = EspeakVoice("linda", words_a_minute=200, pitch=50)
VALIDATION_VARIANTS = ("m4", "f4", "Gene2", "pedro")
TEST_VARIANTS = ("m3", "f2", "Alex", "Hugo", "boris", "ed")
TRAIN_VARIANTS = tuple(name for name in ESPEAK_VARIANTS if name not in VALIDATION_VARIANTS + TEST_VARIANTS)
# Each file's number of calls, and the variants of its callers.
FILES = {
    **{f"media_lot{number}.xml": (17, TRAIN_VARIANTS) for number in (1, 2, 3, 4)},
    "media_testHC_a_blanc.xml": (8, VALIDATION_VARIANTS),
    "media_testHC.xml": (16, TEST_VARIANTS),
}


class Phrase(NamedTuple):
    words: str
    concept: str = "null"
    specifier: str = "null"
    value: str = ""


class Turn(NamedTuple):
    speaker: str  # MEDIA calls the caller `spk` and the operator `woz`.
    phrases: list[Phrase]

    @property
    def words(self) -> str:
        return " ".join(phrase.words for phrase in self.phrases)


def invent_call(rng: random.Random) -> Iterator[Turn]:
    for number, step in enumerate(SCRIPT["steps"]):
        if "prompt" in step and (number == 0 or rng.random() < 0.5):
            yield Turn("woz", [Phrase(step["prompt"])])
        yield Turn("spk", list(fill(rng.choice(step["replies"]), rng)))


def fill(template: str, rng: random.Random) -> Iterator[Phrase]:
    for name, words in re.findall(r"\{(\w+)\}|([^{} ][^{}]*)", template):
        if words:
            yield Phrase(words.strip())
        else:
            slot = SCRIPT["slots"][name]
            words, value = rng.choice(list(slot["values"].items()))
            yield Phrase(words, slot["concept"], slot.get("specifier", ""), value)


def voice_turn(turn: Turn, voice: EspeakVoice) -> Samples:
    """Give the speech with a short margin, padded to a whole hundredth of a second."""
    samples = say(TaggedText.parse(turn.words), voice, "fr", RATE).samples[0]
    samples = samples * (0.5 / np.abs(samples).max())
    loud = np.flatnonzero(np.abs(samples) > 0.003)
    speech = samples[loud[0] : loud[-1] + 1]
    margin = round(MARGIN_SECONDS * RATE)
    return np.pad(speech, (margin, margin + -len(speech) % (RATE // 100)))


def record_call(root: etree._Element, name: str, caller: EspeakVoice, rng: random.Random) -> Samples:
    """Add one dialogue to `root`, and give its two channels."""
    sides = rng.sample(["spk", "woz"], 2)
    dialogue = etree.SubElement(root, "dialogue", id=name, audioFilename=f"{name}.opus", startTime="0")
    dialogue.attrib.update({"channelLeft": sides[0], "channelRight": sides[1]})
    dialogue.attrib.update({"nameSpk": caller.speaker, "nameWoz": OPERATOR.speaker})
    pause = np.zeros((2, RATE // 10), np.float32)
    pieces = [pause]
    for number, turn in enumerate(invent_call(rng), 1):
        speech = voice_turn(turn, caller if turn.speaker == "spk" else OPERATOR)
        channel = sides.index(turn.speaker)
        start = sum(piece.shape[1] for piece in pieces) / RATE
        add_turn(dialogue, number, turn, start, start + len(speech) / RATE, "lr"[channel])
        pieces += [np.outer(np.eye(2, dtype=np.float32)[channel], speech), pause]
    samples = np.concatenate(pieces, axis=1)
    dialogue.set("endTime", f"{samples.shape[1] / RATE:.2f}")
    return samples


def add_turn(dialogue: etree._Element, number: int, turn: Turn, start: float, end: float, side: str) -> None:
    name = dialogue.get("id")
    element = etree.SubElement(
        dialogue,
        "turn",
        id=f"{name}_{number}_{turn.speaker}",
        speaker=turn.speaker,
        startTime=f"{start:.2f}",
        endTime=f"{end:.2f}",
        audioFilename=f"{name}.{side}.{round(start * 100)}_{round(end * 100)}.wav",
    )
    etree.SubElement(
        etree.SubElement(element, "transcription"), "Sync", time=f"{start:.2f}"
    ).tail = turn.words
    if turn.speaker == "spk":
        annotation = etree.SubElement(element, "semAnnotation", withContext="false")
        for words, concept, specifier, value in turn.phrases:
            mode = "null" if concept == "null" else "+"
            sem = etree.SubElement(
                annotation, "sem", concept=concept, specif=specifier, mode=mode, value=value
            )
            etree.SubElement(sem, "transcription").text = words
    element.tail = "\n"


def write_opus(path: Path, samples: Samples) -> None:
    """Mapping family 255 codes the channels apart; at this bit rate joint stereo would mix them."""
    with av.open(path, "w", format="ogg", options={"fflags": "+bitexact"}) as container:
        options = {"mapping_family": "255", "application": "voip", "frame_duration": "60"}
        stream = container.add_stream("libopus", RATE, options, layout="stereo", bit_rate=2 * BITS_A_SECOND)
        frame = av.AudioFrame.from_ndarray(samples, format="fltp", layout="stereo")
        frame.sample_rate, frame.pts = RATE, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])


def main(output: Path) -> None:
    transcripts = output / "E0024/MEDIA1FR_00/MEDIA1FR/DATA"
    recordings = output / "S0272/MEDIA1FR_01/MEDIA1FR/BLOCK00"
    for folder in (transcripts, recordings):
        folder.mkdir(parents=True, exist_ok=True)
    rng, names = random.Random(SEED), map(str, count(101))
    for file, (calls, variants) in FILES.items():
        root = etree.Element("dialogues")
        for caller in track(espeak_voices(calls, rng.getrandbits(32), variants), file):
            name = next(names)
            write_opus(recordings / f"{name}.opus", record_call(root, name, caller, rng))
        etree.ElementTree(root).write(transcripts / file, encoding="ISO-8859-1", xml_declaration=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else HERE / "hotel_calls")
