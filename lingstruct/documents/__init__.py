"""What calling a model gives: each text with its sentences, words and entities."""

from lingstruct.documents.document import Document, Entity, Sentence, Word

__all__ = ["Document", "Entity", "Sentence", "Word"]
