"""Feature templates, declared as data, and the feature matrices that they give for a corpus."""
