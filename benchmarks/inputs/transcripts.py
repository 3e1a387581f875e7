"""Made-up references and hypotheses to score, as TRN files and as manifests."""

import json
import random
import string
from itertools import accumulate
from pathlib import Path

LABELS = ("pers.ind", "loc.adm.town", "org.ent", "time.date.abs", "amount", "prod.art")
LONG_PAIR_WORDS = 10_000

Phrase = tuple[str | None, list[str]]  # A label, or none, and its words.


class Corpus:
    """Zipf-distributed words, a concept to about six words, and about 15% of words wrong."""

    def __init__(self) -> None:
        self.rng = random.Random(0)
        letters = string.ascii_lowercase
        self.vocabulary = [
            "".join(self.rng.choices(letters, k=self.rng.randint(2, 8))) for _ in range(20_000)
        ]
        self.weights = list(accumulate(1 / rank for rank in range(1, len(self.vocabulary) + 1)))

    def words(self, count: int) -> list[str]:
        return self.rng.choices(self.vocabulary, cum_weights=self.weights, k=count)

    def reference(self, length: int) -> list[Phrase]:
        phrases: list[Phrase] = []
        while length:
            words = self.words(min(length, self.rng.randint(1, 3)))
            phrases.append((self.rng.choice(LABELS) if self.rng.random() < 0.3 else None, words))
            length -= len(words)
        return phrases

    def recognized(self, phrase: Phrase) -> Phrase:
        label, words = phrase
        heard = []
        for word in words:
            fates = [[word], [], self.words(1), [word, *self.words(1)]]
            heard += self.rng.choices(fates, [85, 3, 9, 3])[0]
        if self.rng.random() < (0.1 if label else 0.01):
            label = self.rng.choice([None, *LABELS])
        return label, heard


def plain(phrases: list[Phrase]) -> str:
    return " ".join(word for _, words in phrases for word in words)


def tagged(phrases: list[Phrase]) -> str:
    return " ".join(
        f"<{label}> {' '.join(words)} </{label}>" if label else " ".join(words)
        for label, words in phrases
        if words
    )


def write_transcripts(folder: Path, utterances: int) -> None:
    folder.mkdir(exist_ok=True)
    corpus = Corpus()
    references = [corpus.reference(corpus.rng.randint(3, 25)) for _ in range(utterances)]
    references.append(corpus.reference(LONG_PAIR_WORDS))
    hypotheses = [[corpus.recognized(phrase) for phrase in phrases] for phrases in references]
    for side, texts in (("ref", references), ("hyp", hypotheses)):
        *rows, long_row = [(f"s{n % 50}_{n}", phrases) for n, phrases in enumerate(texts)]
        (folder / f"{side}.trn").write_text("".join(f"{plain(phrases)} ({name})\n" for name, phrases in rows))
        manifests = {
            "plain": (plain, rows),
            "tagged": (tagged, rows),
            "small": (tagged, rows[:1000]),
            "long": (tagged, [long_row]),
        }
        for kind, (write, chosen) in manifests.items():
            lines = (json.dumps({"id": name, "text": write(phrases)}) + "\n" for name, phrases in chosen)
            (folder / f"{side}.{kind}.jsonl").write_text("".join(lines))
