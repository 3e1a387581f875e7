"""A long recording is searched one stretch at a time: memory stays flat, and each begins a sentence."""

from collections.abc import Iterator, Sequence

from hf_slu.decoding.greedy import FrameScores, decode_greedily
from hf_slu.decoding.hypothesis import Emission, Hypothesis
from hf_slu.model.tokenization import is_marker
from hf_slu.text.tagged import CLOSER, Concept, TaggedText

_LONGEST_SECONDS = 30
_SENTENCE_PAUSE_SECONDS = 2


def cut_at_pauses(
    scores: FrameScores, symbols: Sequence[str], max_depth: int, frame_seconds: float
) -> Iterator[slice]:
    """Cut at the first long pause, or else the longest one, and outside concepts wherever that can be."""
    start = 0
    longest = round(_LONGEST_SECONDS / frame_seconds)
    if len(scores) <= longest:
        yield slice(0, len(scores))
        return
    while start < len(scores):
        window = scores[start : start + longest]
        heard = decode_greedily(window, symbols, max_depth)
        inside = {word for concept in heard.text.concepts for word in range(concept.start + 1, concept.stop)}
        cuts = []
        for index in range(1, len(heard.words)):
            pause = slice(heard.words[index - 1].stop, heard.words[index].start)
            seconds = min((pause.stop - pause.start) * frame_seconds, _SENTENCE_PAUSE_SECONDS)
            # Cutting near the start of each window would make the time quadratic.
            is_far = seconds == _SENTENCE_PAUSE_SECONDS or pause.start > longest // 4
            cuts.append((index not in inside, is_far, seconds, -index, pause))
        is_last = start + longest >= len(scores)
        if cuts and not (is_last and max(cuts)[:3] < (True, True, _SENTENCE_PAUSE_SECONDS)):
            stop = _between_markers(window, max(cuts)[-1], symbols)
        elif heard.words and heard.words[0].start > longest // 2 and not is_last:
            stop = longest // 2
        else:
            stop = len(window)
        yield slice(start, start + stop)
        start += stop


def _between_markers(scores: FrameScores, pause: slice, symbols: Sequence[str]) -> int:
    """Cut in the middle of a pause, but after its closers and before its openers."""
    cut = (pause.start + pause.stop) // 2
    for frame, best in enumerate(scores[pause].argmax(axis=1).tolist(), pause.start):
        if symbols[best] == CLOSER:
            cut = max(cut, frame + 1)
        elif is_marker(symbols[best]):
            return min(cut, frame)
    return cut


def join(parts: Sequence[Hypothesis]) -> Hypothesis:
    """Give the hypothesis of a whole recording, which is on topic if any stretch of it is."""
    if len(parts) == 1:
        return parts[0]
    words: list[Emission] = []
    concepts: list[Concept] = []
    for part in parts:
        shift = len(words)
        concepts += (
            each._replace(start=each.start + shift, stop=each.stop + shift) for each in part.text.concepts
        )
        words += part.words
    text = TaggedText.nested([word.text for word in words], concepts)
    on_topic = max((part.on_topic for part in parts if part.on_topic is not None), default=None)
    return Hypothesis(text, tuple(words), sum(part.score for part in parts), on_topic=on_topic)
