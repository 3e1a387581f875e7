"""What a conversion wrote, left out and mended."""

from __future__ import annotations

import logging
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from hf_slu.corpora.conversion.cutting import Clip
from hf_slu.corpora.items import Note, Repaired, Skipped

logger = logging.getLogger(__name__)


@dataclass(slots=True)
class SplitSummary:
    """The counters give the utterances of each speaker and intent, and the concepts of each label."""

    utterances: int = 0
    seconds: float = 0.0
    speakers: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    intents: Counter[str] = field(default_factory=Counter)
    notes: list[Note] = field(default_factory=list, repr=False)

    @property
    def hours(self) -> float:
        return self.seconds / 3600

    @property
    def skipped(self) -> dict[str, int]:
        return self._count(Skipped)

    @property
    def repaired(self) -> dict[str, int]:
        return self._count(Repaired)

    def count(self, clip: Clip) -> None:
        self.utterances += 1
        self.seconds += clip.duration or 0.0
        self.labels.update(clip.row.labels)
        if clip.row.speaker:
            self.speakers[clip.row.speaker] += 1
        if clip.row.intent:
            self.intents[clip.row.intent] += 1

    def merge(self, other: SplitSummary) -> None:
        self.utterances += other.utterances
        self.seconds += other.seconds
        self.speakers.update(other.speakers)
        self.labels.update(other.labels)
        self.intents.update(other.intents)
        self.notes += other.notes

    def figures(self) -> dict[str, Any]:
        return {
            "hours": round(self.hours, 4),
            "utterances": self.utterances,
            "speakers": len(self.speakers),
            "labels": len(self.labels),
            "concepts": self.labels.total(),
            "intents": len(self.intents),
        }

    def log_notes(self, split: str) -> None:
        for action, counts in self.note_counts().items():
            if counts:
                reasons = ", ".join(f"{reason} ({count:,})" for reason, count in counts.items())
                logger.warning("%s: %s: %s", split, action, reasons)

    def note_counts(self) -> dict[str, dict[str, int]]:
        return {Skipped.action: self.skipped, Repaired.action: self.repaired}

    def _count(self, kind: type[Note]) -> dict[str, int]:
        return dict(Counter(note.reason for note in self.notes if isinstance(note, kind)).most_common())
