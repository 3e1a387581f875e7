"""Make the folders that pin a format version, once, when that version is released.

python tests/make_format_fixture.py tests/format_1
"""

import shutil
import sys
import tempfile
from pathlib import Path

import soundfile

import hf_slu
from hf_slu.files import new_folder
from tones import RECIPE, read_rows, voice, write_corpus, write_rows

RATE = 8000
SAID = {
    "train": ["be <place> laon </place>"],
    "test": ["do <place> rome </place> an <meal> ale </meal>", "<place> bern </place> be"],
}
PINNED_FIELDS = ("id", "text", "intent", "score", "accepted", "concepts", "words")


def make_models(kept, scratch):
    data = write_corpus(scratch / "tones", RATE, train=160, validation=24)
    for manifest in data.glob("*.jsonl"):
        rows = read_rows(manifest)
        write_rows(manifest, [row | {"intent": "eat" if "<meal>" in row["text"] else "go"} for row in rows])
    hf_slu.train(RECIPE, data=data, output=kept / "model")
    shutil.rmtree(kept / "model" / "training")
    hf_slu.train_tagger(data, kept / "tagger")
    hf_slu.train_themes(data, kept / "themes")


def make_corpus(kept, source):
    source.mkdir()
    for split, texts in SAID.items():
        rows = [{"audio_filepath": f"{split}{n}.wav", "text": text} for n, text in enumerate(texts)]
        for row in rows:
            soundfile.write(source / row["audio_filepath"], voice(row["text"], RATE)[0], RATE)
        write_rows(source / f"{split}_manifest.json", rows)
    hf_slu.prepare("nemo", source, kept / "corpus")


def make(kept, scratch):
    make_models(kept, scratch)
    make_corpus(kept, scratch / "source")
    hf_slu.predict(kept / "model", kept / "corpus", scratch / "predictions.jsonl")
    rows = read_rows(scratch / "predictions.jsonl")
    write_rows(kept / "expected.jsonl", [{name: row[name] for name in PINNED_FIELDS} for row in rows])


if __name__ == "__main__":
    with new_folder(sys.argv[1]) as folder, tempfile.TemporaryDirectory() as temporary:
        make(folder, Path(temporary))
