"""Speech encoders of the real architectures, tiny and with random weights."""

import json

import torch
import transformers as hf


def _wav2vec2():
    config = hf.Wav2Vec2Config(
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=16,
        conv_dim=(8,) * 7,
        num_conv_pos_embeddings=8,
        num_conv_pos_embedding_groups=2,
    )
    return hf.Wav2Vec2ForCTC(config), hf.Wav2Vec2FeatureExtractor()


def _parakeet():
    encoder = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
    config = hf.ParakeetCTCConfig(encoder_config=encoder | {"subsampling_conv_channels": 4})
    return hf.ParakeetForCTC(config), hf.ParakeetFeatureExtractor()


def _whisper():
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
    both = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    config = hf.WhisperConfig(d_model=16, max_source_positions=100, **both)
    return hf.WhisperForConditionalGeneration(config), hf.WhisperFeatureExtractor()


BUILDERS = {"wav2vec2": _wav2vec2, "parakeet": _parakeet, "whisper": _whisper}


def save_encoder(kind, folder):
    torch.manual_seed(0)
    model, extractor = BUILDERS[kind]()
    model.save_pretrained(folder)
    extractor.save_pretrained(folder)
    return model.eval(), extractor


def save_alphabet(symbols, folder):
    """Make the saved network a recogniser, with a tokenizer of wav2vec 2.0's kind."""
    (folder / "vocab.json").write_text(json.dumps({symbol: number for number, symbol in enumerate(symbols)}))
    hf.Wav2Vec2CTCTokenizer(str(folder / "vocab.json")).save_pretrained(folder)
