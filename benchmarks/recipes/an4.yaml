# AN4 is clean, slow speech in short clips: 40 ms frames are enough, and halve the work.
network: {size: small, conv_channels: 32, conv_strides: [[2, 2], [2, 2]]}
stages:
  - epochs: 120
    batch_size: 16
    augmentation: {noise: 0.2, telephone: 0, joined: 0, silence: 0}
