"""Characters and words, below any corpus."""
