"""Word classes from plain text."""
