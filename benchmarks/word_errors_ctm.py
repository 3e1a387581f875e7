"""The word error detector on another recogniser: PocketSphinx's CTM files of AN4.

    pip install pocketsphinx
    HF_SLU_DATA=... python benchmarks/word_errors_ctm.py

PocketSphinx uses its own English acoustic model, and a bigram model of half of AN4's training text. The
detector is fitted on its hypotheses for the other half, and scored on the test split.
"""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from common.paths import CACHE, public_data
from common.word_truth import Truth
from inputs.sounds import RATE, samples_of

import hf_slu
from hf_slu.confidence.cross_fitting import nce
from hf_slu.corpora.manifest import read_manifest
from hf_slu.corpora.nist import read_ctm
from hf_slu.corpora.utterance import Utterance
from hf_slu.decoding.arpa import write_arpa
from hf_slu.decoding.kneser_ney import estimate
from hf_slu.workflows.word_errors.recognised import read_recognised

FOLDER = CACHE / "pocketsphinx"
DETECTORS = {
    "posterior": {"method": "posterior"},
    "crf": {"method": "crf"},
    "no prosody": {"prosody": "none"},
    "pitch": {"prosody": "pitch"},
    "default": {},
}
_FRAME_SECONDS = 0.01


def recognise(rows: Sequence[Utterance], name: str, arpa: Path) -> None:
    """Write NAME.ctm, and the reference NAME.stm."""
    from pocketsphinx import Decoder

    decoder = Decoder(lm=str(arpa), samprate=RATE, loglevel="FATAL")
    heard = []
    said = []
    for row in rows:
        samples, file = samples_of(row.audio), row.audio.file.stem
        decoder.start_utt()
        decoder.process_raw((samples.clip(-1, 1) * 32767).astype(np.int16).tobytes(), full_utt=True)
        decoder.end_utt()
        said.append(f"{file} 1 {row.speaker} 0 {len(samples) / RATE:.2f} <o> {row.text}\n")
        for word in decoder.seg() or ():
            start, seconds = (
                n * _FRAME_SECONDS for n in (word.start_frame, word.end_frame + 1 - word.start_frame)
            )
            if text := re.match(r"\w+", word.word):  # Not <sil> or [NOISE], and "a" for "a(2)".
                heard.append(f"{file} 1 {start:.2f} {seconds:.2f} {text[0]} {min(word.prob, 1):.6f}\n")
    (FOLDER / f"{name}.stm").write_text("".join(said))
    (FOLDER / f"{name}.ctm").write_text("".join(heard))


def prepare() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    train, test = (read_manifest(public_data() / "an4" / f"{split}.jsonl") for split in ("train", "test"))
    for_text, for_fitting = train[: len(train) // 2], train[len(train) // 2 :]
    (FOLDER / "text.txt").write_text("".join(f"{row.text}\n" for row in for_text))
    write_arpa(estimate((row.text.words for row in for_text), order=2), FOLDER / "bigrams.arpa")
    recognise(for_fitting, "fit", FOLDER / "bigrams.arpa")
    recognise(test, "test", FOLDER / "bigrams.arpa")


def main() -> None:
    if not (FOLDER / "test.ctm").exists():
        prepare()
    audio, reference = public_data() / "an4", FOLDER / "test.stm"
    recognised = read_recognised(FOLDER / "test.ctm", None, with_audio=False)
    truth = Truth(
        recognised.verdicts(reference, "test", None), [word.track.origin for word in recognised.words]
    )
    truth.report("PocketSphinx's own", np.array([word.confidence for word in recognised.words]))
    scores = {}
    for name, settings in DETECTORS.items():
        with tempfile.TemporaryDirectory() as scratch:
            detector = Path(scratch, "detector")
            scored = Path(scratch, "scored.ctm")
            options = {"reference": FOLDER / "fit.stm", "text": FOLDER / "text.txt", **settings}
            summary = hf_slu.word_errors(FOLDER / "fit.ctm", detector, audio=audio, **options)
            hf_slu.word_errors(FOLDER / "test.ctm", scored, detector=detector, audio=audio)
            scores[name] = np.array([word.confidence for word in read_ctm(scored)])
            truth.report(f"{name}: {summary['method']}", scores[name])
            assert np.isclose(hf_slu.score(reference, scored)["word_nce"], nce(truth.right, scores[name]))
    print(f"\nFitted on {summary['words']} words, {summary['errors']} wrong")
    for name in list(DETECTORS)[:-1]:
        truth.compare(f"The default less {name}", scores["default"], scores[name])


if __name__ == "__main__":
    main()
