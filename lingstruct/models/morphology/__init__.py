"""Morphological features, language-specific tags and lemmas."""
