"""SLURP, SLUE-VoxPopuli and MASSIVE."""

import json

from corpus_fixtures.sound import write_recording, write_text


def write_lines(path, *rows):
    return write_text(path, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))


def write_slurp(root, audio=True):
    for number, name in enumerate(("train", "train_synthetic", "devel", "test")):
        files = [f"audio-{number}.flac", f"audio-{number}-headset.flac"]
        words = ["cancel", "Quillon", "'s", "alarm", "on", "friday"]
        sentence = {
            "slurp_id": 70 + number,
            "sentence": "cancel quillon's alarm on friday",
            "sentence_annotation": "cancel [person : quillon's] alarm on [date : friday]",
            "scenario": "alarm",
            "action": "remove",
            "intent": "remove",
            "tokens": [{"surface": word, "id": index} for index, word in enumerate(words)],
            "entities": [{"span": [5], "type": "date"}, {"span": [1, 2], "type": "person"}],
            "recordings": [{"file": file} for file in files],
        }
        write_lines(root / f"dataset/slurp/{name}.jsonl", sentence)
        for file in files if audio else ():
            folder = "slurp_synth" if name == "train_synthetic" else "slurp_real"
            write_recording(root / "audio" / folder / file, 1, [(0, 1, 400 + 100 * number)], rate=16000)
    return root


def write_slue(root):
    header = "id\traw_text\tnormalized_text\tspeaker_id\tsplit\traw_ner\tnormalized_ner\n"
    for split in ("fine-tune", "dev"):
        text = "tournelac's mayor spoke on monday, and it's over."
        rows = [
            f"{split}-09:15_1\t\"Over, he said\t{text}\t881\t{split}\t[]\t[['GPE', 0, 9], ['DATE', 27, 6]]",
            f"{split}-09:15_2\tThanks.\tthanks.\t882\t{split}\tNone\tNone",
        ]
        write_text(root / f"slue-voxpopuli_{split}.tsv", header + "\n".join(rows))
        for number in (1, 2):
            write_recording(root / f"{split}/{split}-09:15_{number}.ogg", 1, [(0, 1, 500)], rate=16000)
    write_text(root / "slue-voxpopuli_test_blind.tsv", "id\tspeaker_id\tsplit\nblind-10:00_1\t883\ttest\n")
    write_recording(root / "test/blind-10:00_1.ogg", 1, [(0, 1, 600)], rate=16000)
    return root


def write_massive(root):
    sentences = {
        "fr-FR": "réveille-moi à l'[time : aube] [date : jeudi prochain]",
        "it-IT": "svegliami alle [time : 6:45]",
    }
    for locale, annotated in sentences.items():
        common = {"locale": locale, "scenario": "alarm", "intent": "alarm_set", "annot_utt": annotated}
        parts = enumerate(("train", "dev", "test"))
        write_lines(
            root / f"1.1/data/{locale}.jsonl", *({"id": str(n), "partition": p, **common} for n, p in parts)
        )
    return root
