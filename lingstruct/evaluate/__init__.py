"""Scores against gold annotation."""
