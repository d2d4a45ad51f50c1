"""From translations, word lists and teachers to models for a new language."""
