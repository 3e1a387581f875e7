# The demo's curriculum, from the most general task to the most specific.
network: {hidden_size: 128, num_hidden_layers: 2, dropout: 0.05}
stages:
  - name: transcription
    labels: words
    epochs: 6
    learning_rate: 0.005
    augmentation: &light {speed: 0.08, noise: 0.2, telephone: 0, time_masks: 0.2, frequency_masks: 1}
  - name: entities
    rename: {localisation-*: loc, temps-*: time, paiement-*: amount, nombre-*: amount, sejour-*: amount}
    epochs: 2
    learning_rate: 0.005
    augmentation: *light
  - name: concepts
    epochs: 11
    learning_rate: 0.005
    augmentation: *light
