# MEDIA on a French self-supervised encoder: first the layers above it, then all of it.
output: runs/media_encoder
language: fr
corpora:
  media: data/media
data: media
network: {encoder: LeBenchmark/wav2vec2-FR-7K-large, hidden_size: 512}
stages:
  - name: frozen
    epochs: 10
  - name: whole
    head: carry
    freeze_encoder: false
    epochs: 30
    learning_rate: 0.0003
