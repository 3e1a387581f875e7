# SLURP on Parakeet's encoder: first the layers above it, then all of it.
output: runs/slurp_encoder
language: en
corpora:
  slurp: data/slurp
data: slurp
network: {encoder: nvidia/parakeet-ctc-0.6b, hidden_size: 512}
stages:
  - name: frozen
    epochs: 10
  - name: whole
    head: carry
    freeze_encoder: false
    epochs: 15
    learning_rate: 0.0003
