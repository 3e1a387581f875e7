"""MEDIA's dialogue XML."""

from collections.abc import Iterator
from pathlib import Path

from hf_slu.audio.reading import AudioSource
from hf_slu.corpora.formats import fields
from hf_slu.corpora.formats.conventions import spoken_words
from hf_slu.corpora.formats.safe_xml import Element, place
from hf_slu.corpora.formats.spans import EMPTY_CONCEPT, Span, tag
from hf_slu.corpora.items import ACTIVE_CHANNEL, NO_AUDIO, OPERATOR, Item, Repaired, Skipped
from hf_slu.corpora.source import audio_stem
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import located
from hf_slu.text.label_sets import full_label

_CALLER = "spk"
_CHANNELS = {"l": 0, "r": 1}


def read_dialogue(dialogue: Element, path: Path, recording: Path | None) -> Iterator[Item]:
    """Yield each whole turn of the caller, with the operator's last prompt."""
    conversation, prompt = dialogue.get("id"), None
    for number, turn in enumerate(dialogue.iter("turn"), 1):
        origin = place(path, turn)
        annotation = _annotation_without_context(turn)
        if turn.get("speaker") != _CALLER:
            prompt = " ".join(_words(turn)) or prompt
            yield Skipped(OPERATOR, origin)
        elif annotation is None and _words(turn):
            yield Skipped("no semantic annotation", origin)
        elif recording is None:
            yield Skipped(NO_AUDIO, f"{origin}: {conversation}")
        else:
            with located(origin):
                words, spans = _read_annotation(annotation)
                start, end = (fields.seconds(turn.get(name), name) for name in ("startTime", "endTime"))
            yield from (Repaired(EMPTY_CONCEPT, origin) for span in spans if span.start == span.stop)
            yield Utterance(
                id=turn.get("id") or f"{conversation}_{number}_{_CALLER}",
                audio=AudioSource(recording, start, end, _caller_channel(dialogue, turn)),
                text=tag(words, spans),
                speaker=dialogue.get("nameSpk") or conversation,
                extra={"prompt": prompt, "conversation": conversation},
                origin=origin,
            )


def _annotation_without_context(turn: Element) -> Element | None:
    for annotation in turn.iter("semAnnotation"):
        if annotation.get("withContext", "false") == "false" and annotation.find("sem") is not None:
            return annotation
    return None


def _read_annotation(annotation: Element | None) -> tuple[list[str], list[Span]]:
    words: list[str] = []
    spans = []
    for sem in () if annotation is None else annotation.iter("sem"):
        start = len(words)
        words += _words(sem)
        if "null" not in (sem.get("concept"), sem.get("mode")):
            spans.append(Span(_full_label(sem), start, len(words), sem.get("value") or None))
    return words, spans


def _words(parent: Element) -> list[str]:
    transcription = parent.find("transcription")
    return [] if transcription is None else spoken_words(" ".join(transcription.itertext()))


def _full_label(sem: Element) -> str:
    return full_label(fields.label(sem.get("concept", "")), "".join(sem.get("specif", "").split()))


def _caller_channel(dialogue: Element, turn: Element) -> int:
    _, _, after_id = audio_stem(turn.get("audioFilename", "")).partition(".")
    if (side := after_id.partition(".")[0].lower()) in _CHANNELS:
        return _CHANNELS[side]
    if left := dialogue.get("channelLeft"):
        return 0 if left == _CALLER else 1
    return ACTIVE_CHANNEL
