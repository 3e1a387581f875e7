"""The same two utterances in each toolkit's format: 500 Hz for the first second, then 800 Hz."""

from corpus_fixtures.benchmarks import write_lines
from corpus_fixtures.sound import write_recording, write_text

FIRST, SECOND = "un <boisson> thé glacé </boisson>", "rien d'autre"


def write_order(path):
    return write_recording(path, 2, [(0, 1, 500), (1, 2, 800)])


def write_kaldi(root):
    write_order(root / "wav/commande.wav")
    files = {
        "wav.scp": "commande wav/commande.wav\n",
        "segments": "u1 commande 0 1\nu2 commande 1.0 -1\n",
        "text": f"u1 {FIRST}\nu2 <unk> {SECOND} [noise]\n",
        "utt2spk": "u1 lina\nu2 lina\n",
    }
    for name, content in files.items():
        write_text(root / "data/train" / name, content)
        write_text(root / "data/train/split2/1" / name, content)
    return root


def write_stm(root):
    write_order(root / "sph/commande.sph")
    lines = [
        ";; deux segments",
        "commande 1 lina 0 1 <o,f0,female> un <boisson> { thé / { tisane / @ } } (glacé) </boisson>",
        "commande 1 lina 1 2 <o,f0,female> { @ / euh } rien d'autre",
    ]
    write_text(root / "stm/train.stm", "\n".join(lines))
    return root


def write_speechbrain(root):
    write_order(root / "wav/commande.wav")
    lines = [
        "ID, duration, start_seg, end_seg, wav, wav_format, wav_opts, spk_id, wrd",
        "u1, 1.0, 0, 1, $data_root/wav/commande.wav, wav, , lina, un <boisson> thé glacé >",
        f"u2, 1.0, 1, 2, $data_root/wav/commande.wav, wav, , lina, {SECOND}",
    ]
    write_text(root / "train.csv", "\n".join(lines))
    return root


def write_nemo(root):
    write_order(root / "wav/commande.wav")
    common = {"audio_filepath": "/mnt/ailleurs/wav/commande.wav", "duration": 1.0, "speaker": "lina"}
    write_lines(
        root / "train_manifest.json", {**common, "text": FIRST}, {**common, "offset": 1, "text": SECOND}
    )
    return root


def write_audiofolder(root):
    write_recording(root / "train/clips/1.wav", 1, [(0, 1, 500)])
    write_recording(root / "train/clips/2.flac", 1, [(0, 1, 800)])
    lines = ["file_name,transcription,speaker_id", f"clips/1.wav,{FIRST},lina", f"clips/2.flac,{SECOND},lina"]
    write_text(root / "train/metadata.csv", "\n".join(lines))
    return root


def write_conll(root):
    lines = [
        "-DOCSTART- -X- O",
        "",
        "un DET O",
        "thé N B-boisson",
        "glacé ADJ I-boisson",
        "",
        "rien O",
        "d'autre O",
    ]
    write_text(root / "train.txt", "\n".join(lines))
    write_text(root / "README.txt", "Deux phrases inventées.")
    return root
