"""Ways to carry annotation and models from one language to another."""
