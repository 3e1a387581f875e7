"""Reading, channels, augmentation and voices."""
