"""The forms in which parallel text is published. Each gives pairs of strings, the source's first."""
