"""Intents and themes: what an utterance is about."""
