"""What `train`, `adapt`, `lm` and `calibrate` share: handing a model's parts the data that fits them."""
