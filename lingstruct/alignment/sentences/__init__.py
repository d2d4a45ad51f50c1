"""Finds the sentence pairs in documents that are only translations of each other."""
